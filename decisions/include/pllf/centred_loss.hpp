#pragma once

#include <memory>
#include <vector>

#include "pllf/loss.hpp"
#include "pllf/objective.hpp"

namespace pllf {

/// A loss of each item's error less most of its decision's mean error. What all the items share
/// hardly changes which of them are best, so a model need not spend itself on that.
class CentredLoss final : public Objective {
 public:
  static constexpr double kUsualCentring = 0.8;

  /// `centring` is the share of the mean error that is taken away; the rest pins down the
  /// predictions' level. There is one of `losses` for all targets or one for each. With none it is
  /// half the squared error, under which the best prediction is still the mean.
  explicit CentredLoss(const Dataset& data, double centring = kUsualCentring,
                       std::vector<Loss> losses = {});
  explicit CentredLoss(Dataset&&, double = 0, std::vector<Loss> = {}) = delete;

  std::vector<double> smoothing(std::span<const double> predictions,
                                const AllReduce& reduce = {}) const override;
  std::vector<double> constant(std::span<const double> start = {},
                               const AllReduce& reduce = {}) const override {
    return items_->constant(start, reduce);
  }

  /// The request's predictions less that share of their mean errors. Valid until this thread's next
  /// call.
  std::span<const double> centred(const Request& request) const;

 private:
  double compute(const Request& request) const override;
  /// Calls `work(labels, place, share)` for each decision of several items. `place` is where it
  /// starts in the request, and `share(j)` is the centring times an item's share of its weight.
  void each_decision(const Request& request, auto work) const;

  double centring_;
  std::unique_ptr<Objective> items_;
};

}  // namespace pllf
