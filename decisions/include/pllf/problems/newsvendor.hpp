#pragma once

#include "pllf/problem.hpp"

namespace pllf {

/// Orders each item's predicted demand, or 0 if that is negative.
class Newsvendor final : public Problem {
 public:
  struct Options {
    PerItem underage;  ///< The cost of each unit of demand that is not met.
    PerItem overage;   ///< The cost of each unit left over.
  };
  explicit Newsvendor(Options options) : options_(std::move(options)) {}

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  double cost(const Instance& instance, std::span<const double> costs,
              std::span<const double> decision) const override;
  void check(const Instance& instance) const override;
  bool linear() const override { return false; }
  std::optional<MissCosts> miss_costs(const Instance& instance, size_t item) const override;

 private:
  Options options_;
};

}  // namespace pllf
