#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "pllf/predictor.hpp"
#include "pllf/validation.hpp"

/// The default search. docs/search.md says how it works.
namespace pllf {

using Learners = std::vector<std::shared_ptr<const Learner>>;

struct TuneOptions {
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 is one for each core.
  /// The losses to choose among. Empty for all that suit the problem.
  std::vector<LossChoice> losses = {};
  /// Empty for `contiguous_folds`. No decision may be validated twice.
  std::vector<Fold> folds = {};
  /// Seconds, or 0 for none. One quick candidate is always finished, so that there is a result.
  double time_limit = 0;
  std::stop_token stop = {};  ///< Ends the search as the time limit does.
  ProgressCallback progress = {};

  size_t members = 4;  ///< The most models to average.
  bool log_link = true;
  Basis derived = {.logs = true, .codes = true, .groups = true};  ///< The kinds to allow.
  bool from_pilot = true;  ///< Whether a model may add to a ridge regression.
  bool stages = true;      ///< Whether to choose each learner's capacity, or take its last stage.

  /// These options, narrowed so that the result is one plain model of the features as they are.
  TuneOptions single() const;
};

struct TriedCandidate {
  Candidate candidate;  ///< At its best stage.
  double regret;        ///< Out of fold. Optimistic for the best, which were chosen by it.
  double seconds;
};

/// Every regret here is of choices that were made without the decisions that they are judged on.
struct TuneSummary {
  /// The complete decisions in the validation folds. It is 0 if they were too few to choose by
  /// regret: squared error then chose, and there are no regrets.
  size_t judged = 0;
  double regret = 0;
  /// Whether there was too little evidence to leave the squared-error model.
  bool kept_baseline = false;
  /// The gain is the search's best, even if that was not kept. Absent if the time ran out first.
  std::optional<Comparison> squared_error;
  Comparison no_features;
  bool stopped_early = false;
  std::vector<TriedCandidate> tried;
};

struct Tuned {
  Predictor predictor;
  TuneSummary summary;
  /// The tuned loss on items, if it was searched: one for all targets or one for each.
  std::vector<Loss> losses;
  bool losses_on_logs = false;  ///< Whether those are of the residuals of the labels' logs.
};

/// Ridge regression with a path of penalties: the learner that a search should list first.
std::shared_ptr<const Learner> ridge_path();

/// Chooses how to fit by out-of-fold regret, and fits that on all of `data`. List the quickest
/// learner first, since the slopes are searched on it.
Tuned tune(const Dataset& data, const Problem& problem, const Learners& learners,
           const TuneOptions& options = {});

template <std::derived_from<Learner> L>
Tuned tune(const Dataset& data, const Problem& problem, L learner,
           const TuneOptions& options = {}) {
  return tune(data, problem, Learners{std::make_shared<L>(std::move(learner))}, options);
}

}  // namespace pllf
