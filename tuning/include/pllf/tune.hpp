#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "pllf/jobs.hpp"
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
  std::stop_token stop = {};     ///< Ends the search as the time limit does.
  std::stop_token abandon = {};  ///< Ends it at once, with an `Error` and no result.
  ProgressCallback progress = {};
  Dispatcher dispatcher = {};  ///< Empty to run every fit on this machine.
  /// Larger data is searched on a random sample of about this many rows, or fewer if there are over
  /// 50 features and targets. The result is fitted on all of it.
  size_t most_rows = 200'000;

  PilotLearners pilots = ridge_pilots();
  size_t members = 10;  ///< The most models to average.
  bool log_link = true;
  DerivedKinds derived = {.logs = true,
                          .codes = true,
                          .groups = true,
                          .stacked = true,
                          .pilot = true};  ///< The kinds to allow.
  bool from_pilot = true;                  ///< Whether a model may add to a ridge regression.
  bool stages = true;  ///< Whether to choose each learner's capacity, or take its last stage.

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
  size_t searched = 0;  ///< All the decisions, or a sample of them.
  Estimate regret;
  /// Whether every member is fitted under squared error.
  bool kept_baseline = false;
  /// Whether the features did not help, so that the model is each item's own level.
  bool kept_levels = false;
  size_t folds = 0;
  /// Of the same search among its squared-error candidates. Absent if the time ran out first.
  std::optional<Comparison> squared_error;
  Comparison no_features;
  bool stopped_early = false;
  std::vector<TriedCandidate> tried;  ///< In the order that they were tried.
  /// Per validation decision: its position in the data, and its regret or NaN.
  std::vector<size_t> positions;
  std::vector<double> regrets;
};

struct Tuned {
  Predictor predictor;
  TuneSummary summary;
  /// The tuned loss on items, if it was searched: one for all targets or one for each.
  std::vector<Loss> losses;
  bool losses_on_logs = false;  ///< Whether those are of the residuals of the labels' logs.
};

/// Chooses how to fit by out-of-fold regret, and fits that on all of `data`. List the quickest
/// learner first, since the slopes are searched on it.
Tuned tune(const Dataset& data, const Problem& problem, const Learners& learners,
           const TuneOptions& options = {});

class PreparedFolds;

/// Runs the jobs of a search for a dispatcher on another machine. It takes that search's arguments,
/// which must outlive it. Safe to share among threads.
class FoldWorker {
 public:
  FoldWorker(const Dataset& data, const Problem& problem, const TuneOptions& options);
  JobResult run(const Job& job) const;

 private:
  std::shared_ptr<const PreparedFolds> folds_;
};

template <std::derived_from<Learner> L>
Tuned tune(const Dataset& data, const Problem& problem, L learner,
           const TuneOptions& options = {}) {
  return tune(data, problem, Learners{std::make_shared<L>(std::move(learner))}, options);
}

}  // namespace pllf
