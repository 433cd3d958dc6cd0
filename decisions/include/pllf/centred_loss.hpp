#pragma once

#include "pllf/objective.hpp"

namespace pllf {

/// Half the square of each item's error less most of its decision's mean error. What all the items
/// share hardly changes which of them are best, so a model need not spend itself on that. As under
/// the squared error, the best prediction is the mean.
class CentredLoss final : public Objective {
 public:
  /// The rest of the mean error is kept, to pin down the predictions' level.
  static constexpr double kRemoved = 0.8;

  explicit CentredLoss(const Dataset& data) : Objective(data) {}
  explicit CentredLoss(Dataset&&) = delete;

 private:
  double compute(const Request& request) const override;
};

}  // namespace pllf
