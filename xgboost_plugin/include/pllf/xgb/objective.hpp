#pragma once

#include <memory>
#include <vector>

#include "pllf/loss.hpp"
#include "pllf/objective.hpp"
#include "pllf/xgb/handles.hpp"

namespace pllf::xgb {

class Binding;

/// Sums over the workers of XGBoost's distributed training. Empty outside it.
AllReduce cluster_sum();

/// Throws `Error` if the booster's own objective transforms its predictions, as `count:poisson`
/// does. Trees that are added under another loss would be transformed too.
void require_no_link(BoosterHandle booster);

/// A custom objective for your own booster and matrices. The booster stays a stock one.
///
///     pllf::xgb::Objective objective(loss);
///     for (int round = 0; round < 100; ++round) objective.update(booster, matrix, round);
class Objective {
 public:
  /// One loss for all targets, or one for each. Labels and weights come from the matrix.
  explicit Objective(const Loss& loss) : losses_{loss} {}
  explicit Objective(std::vector<Loss> losses) : losses_(std::move(losses)) {}
  /// Any objective, such as SPO+, which must outlive this. Labels and weights come from its
  /// dataset, whose matrix it knows by the labels or, if that has none, by the features.
  explicit Objective(const pllf::Objective& objective);
  explicit Objective(pllf::Objective&&) = delete;

  /// Boosts one round. On a booster without trees it first sets `base_score` to the best constant,
  /// unless you have set that, or the matrix's `base_margin`, yourself. Throws `Error` for a
  /// booster with a link, and for a matrix that is not the bound dataset's.
  void update(BoosterHandle booster, DMatrixHandle matrix, int round) const;

  /// The weighted mean loss per label, as a metric for early stopping. If bound, it takes other
  /// rows than its dataset's only under a piecewise loss without per-row costs or missing labels.
  double evaluate(BoosterHandle booster, DMatrixHandle matrix) const;

 private:
  std::vector<Loss> losses_;  ///< Empty if a matrix's labels and weights do not give the loss.
  std::shared_ptr<const Binding> binding_;
};

}  // namespace pllf::xgb
