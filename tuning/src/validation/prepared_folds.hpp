#pragma once

#include <optional>

#include "model/candidate_fitter.hpp"
#include "pllf/tune.hpp"
#include "validation/held_out.hpp"
#include "validation/nested_plan.hpp"

namespace pllf {

/// The decisions that a search works on, in the splits of its plan. Safe to share among threads.
class PreparedFolds {
 public:
  /// The data and the problem must outlive it.
  PreparedFolds(const Dataset& data, const Problem& problem, const TuneOptions& options);

  /// Its scores are the seconds, and then a series of the split's validation decisions for each
  /// stage. Its predictions are for those decisions, stage after stage, less `centres`.
  JobResult run(const Job& job, const std::stop_token& stop) const;
  /// Frees a split's derived features. None of its jobs may be running.
  void release(size_t split) const;

  const NestedPlan& plan() const { return *plan_; }
  std::unique_ptr<HeldOut> held_out(std::vector<size_t> decisions) const {
    return std::make_unique<HeldOut>(*hindsight_, std::move(decisions), sampled_outliers_,
                                     by_regret_);
  }
  /// Per target, a typical label. Without it, a float could not tell large and near values apart.
  const std::vector<double>& centres() const { return centres_; }
  /// Of all the data, or of the sample that stands for it.
  const Hindsight& hindsight() const { return *hindsight_; }
  /// The position in all the data of a decision of that.
  size_t position(size_t decision) const { return positions_[decision]; }
  /// The positions in all the data of the decisions that no fit and no choice is to go by.
  const std::vector<size_t>& outliers() const { return outliers_; }
  /// Whether enough decisions are complete to choose by regret.
  bool by_regret() const { return by_regret_; }

 private:
  struct Split {
    Split(const PreparedFolds& folds, size_t number);

    Dataset training, validation;
    Hindsight fitted;
    std::unique_ptr<HeldOut> judged;
    CandidateFitter fitter;
    FeatureCache features;
  };

  Dataset sample_;
  std::optional<Hindsight> hindsight_;
  std::optional<NestedPlan> plan_;
  OncePerKey<size_t, Split> splits_;
  std::vector<size_t> positions_, outliers_, sampled_outliers_;
  std::vector<double> centres_;
  PilotLearners pilots_;
  std::uint64_t seed_;
  bool stages_, by_regret_ = true;
};

inline void require_wanted(const TuneOptions& options) {
  require(!options.abandon.stop_requested(), "the search was abandoned");
}

}  // namespace pllf
