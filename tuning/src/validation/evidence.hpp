#pragma once

#include "validation/prepared_folds.hpp"

namespace pllf {

/// How one way of predicting did on the folds.
struct OutOfFold {
  /// From its predictions for each fold's validation rows.
  OutOfFold(const PreparedFolds& folds, std::vector<Matrix<double>> predicted);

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
  Evidence(const PreparedFolds& folds, const OutOfFold& forecast);

  /// For choices, which leave the outliers out.
  Estimate gain(const OutOfFold& ours, const OutOfFold& baseline) const;
  /// Whether that is over one standard error.
  bool beats(const OutOfFold& ours, const OutOfFold& baseline) const;
  /// For the summary, which counts them.
  Comparison reported(const OutOfFold& ours, const OutOfFold& baseline) const;

 private:
  struct Surprise {
    /// How much it would move the difference in cost of two decisions, where `values` are expected.
    double effect(std::span<const double> values, std::span<const double> a,
                  std::span<const double> b) const;

    std::vector<double> excess, expected;
  };

  Comparison paired(const OutOfFold& ours, const OutOfFold& baseline,
                    std::span<const double> weights) const;

  const PreparedFolds& folds_;
  const OutOfFold& forecast_;
  std::vector<Surprise> surprises_;
  double chance_ = 0;  // That a decision meets a given one of them.
};

}  // namespace pllf
