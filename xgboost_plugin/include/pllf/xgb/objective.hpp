#pragma once

#include <functional>
#include <vector>

#include "pllf/loss.hpp"
#include "pllf/objective.hpp"
#include "pllf/xgb/handles.hpp"

namespace pllf::xgb {

/// A custom objective for your own booster and matrices. The booster stays a stock one.
///
///     pllf::xgb::Objective objective(loss);
///     for (int round = 0; round < 100; ++round) objective.update(booster, matrix, round);
class Objective {
 public:
  /// One loss for all targets, or one for each. Labels and weights come from the matrix.
  explicit Objective(const Loss& loss) : losses_{loss} {}
  explicit Objective(std::vector<Loss> losses) : losses_(std::move(losses)) {}
  /// Any objective, such as SPO+, which must outlive this. The matrix holds the features of its
  /// dataset's rows, and the matrix's own labels and weights are not used.
  explicit Objective(const pllf::Objective& objective) : bound_(&objective) {}
  explicit Objective(pllf::Objective&&) = delete;

  /// Boosts one round. On a booster without trees it first sets `base_score` to the best constant,
  /// unless you have set that, or the matrix's `base_margin`, yourself.
  void update(BoosterHandle booster, DMatrixHandle matrix, int round) const;

  /// The weighted mean loss per label, as a metric for early stopping.
  double evaluate(BoosterHandle booster, DMatrixHandle matrix) const;

 private:
  void with_objective(DMatrixHandle matrix,
                      const std::function<void(const pllf::Objective&)>& use) const;

  std::vector<Loss> losses_;
  const pllf::Objective* bound_ = nullptr;
};

}  // namespace pllf::xgb
