#pragma once

#include "pllf/problems/top_k.hpp"

namespace pllf {

/// Takes the cheapest item. A wide table's only column is instead the first option's cost less the
/// second's, and the decision is 1 for the first, which is taken when that is negative.
class Choice final : public TopK {
 public:
  struct Options {
    bool maximize;
  };
  Choice() : TopK({}) {}
  explicit Choice(Options options) : TopK({.maximize = options.maximize}) {}

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  Matrix<double> blind_directions(const Instance& instance) const override;
};

}  // namespace pllf
