#pragma once

#include <vector>

#include "pllf/loss.hpp"
#include "pllf/objective.hpp"

namespace pllf {

/// A piecewise linear loss of each label's residual, with the dataset's weights and row costs.
class PiecewiseLoss final : public Objective {
 public:
  /// One loss for all targets, or one for each.
  PiecewiseLoss(const Dataset& data, std::vector<Loss> losses, const AllReduce& reduce = {});
  PiecewiseLoss(const Dataset& data, const Loss& loss) : PiecewiseLoss(data, std::vector{loss}) {}
  PiecewiseLoss(Dataset&&, std::vector<Loss>) = delete;
  PiecewiseLoss(Dataset&&, const Loss&) = delete;

  const Loss& loss(size_t target) const { return losses_[losses_.size() == 1 ? 0 : target]; }

  std::vector<double> smoothing(std::span<const double> predictions,
                                const AllReduce& reduce = {}) const override;
  /// Exact for a convex loss; otherwise a local minimum beside the best point of a grid.
  std::vector<double> constant(std::span<const double> start = {},
                               const AllReduce& reduce = {}) const override;

 private:
  double compute(const Request& request) const override;

  std::vector<Loss> losses_;
};

}  // namespace pllf
