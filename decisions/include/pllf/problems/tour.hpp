#pragma once

#include <vector>

#include "pllf/graph.hpp"
#include "pllf/problem.hpp"

namespace pllf {

/// The travelling salesman: the cheapest round trip that visits each node of a graph once. The
/// decision is 1 for each item on it, and is exact.
///
/// If the graph lists no edge in both directions, every edge can be travelled either way.
class Tour final : public Problem {
 public:
  static constexpr size_t kMostNodes = 100;

  explicit Tour(Graph graph);

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  void check(const Instance& instance) const override;
  bool expensive() const override { return nodes_ > 8; }
  bool slow() const override { return nodes_ > kMostForSubsets; }

  /// A decision's items in the order of travel, from the graph's first node.
  std::vector<size_t> route(std::span<const double> decision) const;

 private:
  static constexpr size_t kMostForSubsets = 13;

  /// Each gives the edges of a cheapest tour, or none if there is no tour.
  std::vector<size_t> by_subsets(std::span<const double> costs) const;
  std::vector<size_t> by_cuts(std::span<const double> costs) const;

  std::vector<Graph::Edge> edges_;
  size_t nodes_ = 0, items_ = 0;
  bool two_way_ = true;
};

}  // namespace pllf
