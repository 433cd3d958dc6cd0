#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pllf/graph.hpp"
#include "pllf/problem.hpp"

namespace pllf {

/// The cheapest simple path. The decision is 1 for each item on it.
///
/// It is exact on a graph without a cycle of negative cost. With one the problem is NP-hard, and
/// the result is the best simple path of a search that ends after `kSearchSteps` steps.
class ShortestPath final : public Problem {
 public:
  struct Options {
    Graph graph;
    Setting from, to;  ///< Node numbers.
  };
  static constexpr size_t kSearchSteps = 200'000;

  explicit ShortestPath(Options options);

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  void check(const Instance& instance) const override;
  bool has_relaxation() const override;
  /// The cheapest flow of one unit, with at most one on each edge: a path and any cycles.
  void minimise_relaxed(const Instance& instance, std::span<const double> costs,
                        std::span<double> decision) const override;

  /// A decision's items in the order of travel.
  std::vector<size_t> route(const Instance& instance, std::span<const double> decision) const;

  struct Network;

 private:
  std::pair<size_t, size_t> ends(const Instance& instance) const;

  Options options_;
  std::shared_ptr<const Network> network_;
};

}  // namespace pllf
