#pragma once

#include "folds.hpp"

namespace pllf {

/// How one way of predicting did on the folds.
struct Showing {
  /// From its predictions for each fold's validation rows.
  Showing(const Folds& folds, std::vector<Matrix<double>> predicted);

  std::vector<Matrix<double>> predictions;
  std::vector<Decisions> decisions;  ///< Per fold, if the problem's cost is linear.
  std::vector<double> regrets;       ///< A series.
};

/// Paired comparisons that allow for rare, large outcomes.
///
/// A model that courts a rare disaster, and happens to meet none, gains a little every time, and
/// the spread of its gains makes that look certain. So the standard error is at least what it would
/// be if the largest surprises on record had fallen on any of the decisions alike.
class Evidence {
 public:
  /// A surprise is a decision's labels less the `forecast`. The folds must outlive this.
  Evidence(const Folds& folds, const Showing& forecast);

  /// For choices, which leave the outliers out.
  Estimate gain(const Showing& ours, const Showing& baseline) const;
  /// Whether that is over one standard error.
  bool beats(const Showing& ours, const Showing& baseline) const;
  /// For the summary, which counts them.
  Comparison reported(const Showing& ours, const Showing& baseline) const;

 private:
  Comparison paired(const Showing& ours, const Showing& baseline,
                    std::span<const double> weights) const;

  const Folds& folds_;
  std::vector<std::vector<double>> surprises_;
  double chance_ = 0;  // That a decision meets a given one of them.
};

}  // namespace pllf
