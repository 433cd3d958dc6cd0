#pragma once

#include "pllf/problem.hpp"

namespace pllf {

/// Long-only weights of most return that sum to at most 1 and have a bounded standard deviation.
class Portfolio final : public Problem {
 public:
  struct Options {
    Matrix<double> covariance;
    Setting risk;  ///< The largest standard deviation.
  };
  /// Throws `Error` unless the covariance is symmetric and positive semidefinite.
  explicit Portfolio(Options options);

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  void check(const Instance& instance) const override;
  double sign() const override { return -1; }
  Matrix<double> blind_directions(const Instance& /*instance*/) const override { return {}; }

 private:
  Options options_;
};

}  // namespace pllf
