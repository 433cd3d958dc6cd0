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
/// be if the largest surprises on record, up to three of them, had fallen on any of the decisions
/// alike.
class Evidence {
 public:
  /// A surprise is a decision's labels less the `forecast`. The arguments must outlive this.
  Evidence(const Folds& folds, const Showing& forecast);

  /// For choices, which leave the outliers out.
  Estimate gain(const Showing& ours, const Showing& baseline) const;
  /// Whether that is over one standard error.
  bool beats(const Showing& ours, const Showing& baseline) const;
  /// For the summary, which counts them.
  Comparison reported(const Showing& ours, const Showing& baseline) const;

 private:
  struct Surprise {
    /// How much it would move the difference in cost of two decisions, where `values` are expected.
    double effect(std::span<const double> values, std::span<const double> a,
                  std::span<const double> b) const;

    std::vector<double> excess, expected;
  };

  Comparison paired(const Showing& ours, const Showing& baseline,
                    std::span<const double> weights) const;

  const Folds& folds_;
  const Showing& forecast_;
  std::vector<Surprise> surprises_;
  double chance_ = 0;  // That a decision meets a given one of them.
};

}  // namespace pllf
