#pragma once

#include <string>

#include "pllf/shape_search.hpp"
#include "validation/evidence.hpp"

namespace pllf {

struct NamedLoss {
  LossChoice loss;
  std::string description;
};

/// The losses that `tune_loss` tries, with their constants in the units of a model's errors.
class LossMenu {
 public:
  /// `first` is what a plain loss predicts for the held-out `rows`. `wanted` is empty for the
  /// usual.
  LossMenu(const HeldOut& rows, const Matrix<double>& first, std::vector<LossChoice> wanted);

  /// The absolute error, times the problem's usual under and over costs if it has any.
  static LossChoice plain(const Problem& problem, const Dataset& data);

  /// The points that a quadratic is fitted to. Empty if no shapes are wanted.
  const std::vector<CentredShape>& design() const { return design_; }
  /// With `exact`, the shape that follows the squared error is that error itself.
  NamedLoss at(CentredShape point, bool exact, double knee = 0) const;
  /// Those that are tried one by one.
  const std::vector<NamedLoss>& rivals() const { return rivals_; }
  /// A loss for residuals of a standard deviation of 1, stretched for each target.
  LossChoice on_items(const Loss& standard) const;

 private:
  bool wants(LossKind kind) const;
  void offer(NamedLoss rival);

  const HeldOut& rows_;
  const Matrix<double>& first_;
  std::vector<LossChoice> wanted_;
  std::vector<CentredShape> design_;
  std::vector<NamedLoss> rivals_;
};

}  // namespace pllf
