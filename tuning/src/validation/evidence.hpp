#pragma once

#include "pllf/validation.hpp"
#include "validation/held_out.hpp"

namespace pllf {

/// One way of predicting some held-out decisions, and the series of its scores.
struct Predicted {
  Predicted(Matrix<double> predictions, std::vector<double> series)
      : values(std::move(predictions)), scores(std::move(series)) {}
  Predicted(const HeldOut& rows, Matrix<double> predictions)
      : values(std::move(predictions)), scores(rows.scores({&values, 1})[0]) {}

  Matrix<double> values;
  std::vector<double> scores;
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
  Evidence(const HeldOut& rows, const Predicted& forecast);

  /// For choices, which leave the outliers out.
  Estimate gain(const Predicted& ours, const Predicted& baseline) const;
  /// For the summary, which counts them.
  Comparison reported(const Predicted& ours, const Predicted& baseline) const;

 private:
  struct Surprise {
    /// How much it would move the difference in cost of two decisions, where `values` are expected.
    double effect(std::span<const double> values, std::span<const double> a,
                  std::span<const double> b) const;

    std::vector<double> excess, expected;
  };

  double least_error(const Predicted& ours, const Predicted& baseline,
                     std::span<const double> weights) const;
  Comparison paired(const Predicted& ours, const Predicted& baseline,
                    std::span<const double> weights) const;

  const HeldOut& rows_;
  const Predicted& forecast_;
  std::vector<Surprise> surprises_;
  double chance_ = 0;  // That a decision meets a given one of them.
};

}  // namespace pllf
