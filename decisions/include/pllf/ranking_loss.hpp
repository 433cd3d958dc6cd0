#pragma once

#include "pllf/solver_objective.hpp"

namespace pllf {

/// Asks the predicted costs to rank a pool of solutions as the true costs do (Mulamba and others,
/// 2021; Mandi and others, 2022). The pool starts with the best decisions, and gains those that the
/// predictions lead to.
class RankingLoss final : public SolverObjective {
 public:
  enum class Kind : unsigned char {
    contrastive,      ///< The best decision's predicted cost, less the pool's mean.
    contrastive_map,  ///< The same, less the pool's least.
    pointwise,        ///< The mean squared error of the solutions' costs.
    pairwise,         ///< By how much, on average, other solutions seem cheaper than the best.
    listwise,         ///< The cross-entropy between the softmaxes of true and predicted costs.
  };
  /// The listwise loss divides the solutions' costs by the `temperature`.
  RankingLoss(const Hindsight& hindsight, Kind kind, double temperature = 1,
              const SolverOptions& options = {});
  RankingLoss(Hindsight&&, Kind, double = 1, const SolverOptions& = {}) = delete;

 private:
  double sum(const Request& request) const override;
  double loss(const Case& one, std::span<double> gradient) const override;

  Kind kind_;
  double temperature_;
};

}  // namespace pllf
