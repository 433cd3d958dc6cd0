#pragma once

#include "pllf/problem.hpp"

namespace pllf {

/// Takes exactly k items, the cheapest. Among equals, the earlier item is taken.
class TopK : public Problem {
 public:
  struct Options {
    Setting k = 1;
    bool maximize = false;
  };
  explicit TopK(Options options) : options_(options) {}

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  void check(const Instance& instance) const override;
  double sign() const override { return options_.maximize ? -1 : 1; }
  Matrix<double> blind_directions(const Instance& instance) const override;

 private:
  Options options_;
};

}  // namespace pllf
