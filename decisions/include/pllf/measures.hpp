#pragma once

#include "pllf/regret.hpp"

namespace pllf {

/// How good predictions are, as forecasts and for deciding. Means use the sample weights.
/// Shifted regret is the regret under a `Hindsight` of another problem.
struct Measures {
  size_t decisions = 0;
  size_t complete = 0;           ///< Those with every label, which the regrets are taken over.
  double regret = 0;             ///< The mean per decision.
  double normalised_regret = 0;  ///< Over the mean size of the least cost; NaN if that is 0.
  double rmse = 0;
  double bias = 0;  ///< The mean of prediction - label.
  double quotient_error = 0;
};

/// The sums behind the measures, which the parts of a table can be added to in turn.
class MeasureSums {
 public:
  /// Returns the decisions' regrets.
  std::vector<double> add(const Hindsight& hindsight, const Matrix<double>& predictions);
  Measures measures() const;

 private:
  size_t decisions_ = 0, complete_ = 0;
  double regrets_ = 0, sizes_ = 0, decision_weights_ = 0;
  double errors_ = 0, squares_ = 0, label_weights_ = 0;
  double seen_squares_ = 0, seen_weights_ = 0;
};

Measures measure(const Hindsight& hindsight, const Matrix<double>& predictions);

/// The root mean square, per item, of the part of the error that a decision can see: its
/// projection on the span of the differences between feasible decisions.
double quotient_error(const Problem& problem, const Dataset& data,
                      const Matrix<double>& predictions);

}  // namespace pllf
