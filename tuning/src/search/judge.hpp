#pragma once

#include "validation/evidence.hpp"
#include "validation/trials.hpp"

namespace pllf {

struct Pick {
  const Outcome* outcome;
  double weight;
};
/// Its weights sum to 1, and the largest is first.
using Blend = std::vector<Pick>;
using Contest = std::vector<const Outcome*>;

/// Makes the choices of one viewpoint, by the decisions that it may see.
class Judge {
 public:
  Judge(const Trials& trials, size_t viewpoint)
      : trials_(&trials), rows_(&trials.chosen_on(viewpoint)) {}

  /// For each, how many standard errors it is behind the best. One that can gain by dodging rare
  /// outcomes starts a standard error behind.
  std::vector<double> lags(const Contest& contest) const;
  /// Up to `most` of them. Every learner starts with an equal share, and a lag takes from that, so
  /// that few decisions give nearly a fixed blend, and many give the best alone. That says nothing
  /// of whose errors cancel, so the weights go halfway to those of least squares, unless that
  /// clearly decides worse.
  Blend blend(const Contest& contest, size_t most) const;
  /// How much lower the blend's regret is than the baseline's.
  Estimate gain(const Blend& ours, const Predicted& baseline) const;
  /// Whether it clearly explains a tenth or more of how the items differ, beyond the baseline.
  bool predicts_far_better(const Blend& ours, const Outcome& baseline) const;
  Predicted predicted(const Outcome& one) const {
    return {trials_->values(one.chosen_on), one.scores};
  }

  /// A blend's predictions for the decisions of `Outcome::chosen_on` or `judged_on`.
  Matrix<double> predict(const Blend& blend, std::vector<float> Outcome::* decisions) const;
  const HeldOut& rows() const { return *rows_; }

 private:
  const Trials* trials_;
  const HeldOut* rows_;
};

}  // namespace pllf
