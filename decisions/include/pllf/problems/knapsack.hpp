#pragma once

#include "pllf/problem.hpp"

namespace pllf {

/// Takes the items of most value whose weights fit the capacity. Weights are any numbers from 0 up.
class Knapsack final : public Problem {
 public:
  struct Options {
    PerItem weights;
    Setting capacity;
  };
  explicit Knapsack(Options options) : options_(std::move(options)) {}

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  void check(const Instance& instance) const override;
  double sign() const override { return -1; }
  Matrix<double> blind_directions(const Instance& instance) const override;

 private:
  double capacity(const Instance& instance) const;

  Options options_;
};

}  // namespace pllf
