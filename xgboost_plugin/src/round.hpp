#pragma once

#include <span>
#include <vector>

#include "pllf/objective.hpp"
#include "pllf/xgb/handles.hpp"

namespace pllf::xgb {

/// One round's derivatives, in the form that XGBoost's parameters assume: per target, the Hessian
/// has a mean of 1. The size of the slopes or weights then changes nothing.
class Round {
 public:
  void differentiate(const pllf::Objective& objective, std::span<const double> predictions,
                     std::uint64_t seed, const AllReduce& reduce = {});

  /// Per target, the typical residual.
  const std::vector<double>& smoothing() const { return smoothing_; }

  /// Grows the trees. Their leaves come out in multiples of each target's `unit`.
  void boost(BoosterHandle booster, DMatrixHandle matrix, int round, std::span<const double> unit);

 private:
  std::vector<double> smoothing_, gradient_, curvature_, mean_curvature_;
  std::vector<float> tree_gradient_, tree_hessian_;
};

}  // namespace pllf::xgb
