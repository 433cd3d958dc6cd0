// The search runs once for each fold, without that fold, and once on all of them. The runs go
// through the rounds side by side, and share their fits. The last one's blend is the model, and the
// others' predictions tell how good that is.

#include <algorithm>
#include <ranges>

#include "jobs/parallel.hpp"
#include "model/outliers.hpp"
#include "pllf/shape_search.hpp"
#include "pllf/tune.hpp"
#include "search/deadline.hpp"
#include "search/run.hpp"

namespace pllf {
namespace {

// A member's refit costs about a third of its trial, so a quarter of the time is left for that.
constexpr double kSearchShare = 0.75;
// The standard errors that indicators or the long view must gain, so that the runs agree on a tie.
constexpr double kForMoreFeatures = 0.5;
// How far behind the leading pilot a rival may be. Other learners often make up that much.
constexpr double kRivalReach = 1.12;

// But for their stages.
bool alike(Candidate a, const Candidate& b) {
  a.stage = b.stage;
  return a == b;
}

void choose_pilots(Run& run, const Outcomes& set_ups) {
  Contest contest;
  for (const Outcome& one : set_ups) contest.push_back(&one);
  auto lags = run.judge.lags(contest);
  for (size_t k = 0; k < lags.size(); ++k) {
    const DerivedKinds& basis = set_ups[k].candidate.basis;
    lags[k] += (basis.codes ? kForMoreFeatures : 0) + (basis.stacked ? kForMoreFeatures : 0);
  }
  auto order = index_range(0, lags.size());
  std::ranges::stable_sort(order, {}, [&](size_t k) { return lags[k]; });
  const Outcome& best = set_ups[order[0]];
  const Pilot& leader = run.footing.leader = best.candidate.pilot;
  // The other view differs more than the other link, and so has more to add.
  for (const bool other_view : {true, false}) {
    for (const size_t k : order) {
      const Pilot& pilot = set_ups[k].candidate.pilot;
      const bool differs = other_view ? pilot.basis.stacked != leader.basis.stacked
                                      : pilot.log_link != leader.log_link;
      if (!run.footing.rival && differs && set_ups[k].mean <= kRivalReach * best.mean) {
        run.footing.rival = pilot;
      }
    }
  }
}

class Search {
 public:
  Search(const Dataset& data, const Problem& problem, const Learners& learners,
         const TuneOptions& options, std::stop_token stop)
      : learners_(learners),
        options_(options),
        stop_(std::move(stop)),
        folds_(data, problem, options),
        trials_(folds_, options),
        fitted_(data, folds_.outliers()),
        all_rows_(fitted_.data(), problem,
                  {.pilots = options.pilots,
                   .seed = options.seed,
                   .hindsight = &folds_.hindsight().data() == &fitted_.data() ? &folds_.hindsight()
                                                                              : nullptr}),
        portfolio_(all_rows_, problem, learners, options, folds_.by_regret()) {}

  Tuned run() {
    const auto set_ups = portfolio_.set_ups();
    for (size_t v = 0; v < trials_.viewpoints(); ++v) {
      runs_.push_back({Judge(trials_, v), {set_ups[0].pilot}});
    }
    round(
        0, {}, [&](const Run&) { return std::vector{all_rows_.level_candidate()}; },
        [](Run& run, Outcomes found) { run.levels = std::move(found[0]); });
    if (set_ups.size() > 1) {
      round(0.05, stop_, [&](const Run&) -> auto& { return set_ups; }, choose_pilots);
    }
    for (const LossChoice& loss : portfolio_.losses()) {
      if (loss.open_shape() && folds_.by_regret()) choose_shape(loss);
    }
    const auto keep = [](Run& run, Outcomes found) {
      std::ranges::move(found, std::back_inserter(run.outcomes));
    };
    for (size_t k = 0; k < learners_.size(); ++k) {
      round(
          0.35 / static_cast<double>(learners_.size()), stop_,
          [&](const Run& run) { return portfolio_.members(run.footing, k); }, keep);
    }
    for (const auto& learner : learners_) lengthen(*learner);
    const auto last_resort = [&](const Run& run) {
      return allowed(run).empty() ? std::vector{portfolio_.quickest(run.footing)}
                                  : std::vector<Candidate>();
    };
    round(0, {}, last_resort, keep);
    run_jobs(runs_.size(), [&](size_t v) { choose_members(runs_[v]); });
    return conclude();
  }

 private:
  // Each run proposes candidates, and is handed the outcomes of any that finish.
  void round(double share, const std::stop_token& stop, auto propose, auto take) {
    Trials::Wanted wanted;
    for (const Run& run : runs_) wanted.push_back(propose(run));
    auto outcomes = trials_.run(wanted, share, stop);
    for (const Outcome& one : outcomes.back()) {
      std::erase_if(tried_,
                    [&](const auto& earlier) { return alike(earlier.candidate, one.candidate); });
      tried_.push_back({one.candidate, one.mean, one.seconds});
    }
    run_jobs(runs_.size(), [&](size_t v) {
      if (!outcomes[v].empty()) take(runs_[v], std::move(outcomes[v]));
    });
  }

  static Contest among(const Run& run, auto wanted) {
    Contest contest;
    for (const Outcome& one : run.outcomes) {
      if (wanted(one.candidate)) contest.push_back(&one);
    }
    return contest;
  }
  Contest allowed(const Run& run) const {
    return among(run, [&](const Candidate& candidate) { return portfolio_.allows(candidate); });
  }

  void choose_shape(const LossChoice& loss);
  void lengthen(const Learner& learner);
  void choose_members(Run& run) const;
  Tuned conclude() const;

  const Learners& learners_;
  const TuneOptions& options_;
  std::stop_token stop_;
  PreparedFolds folds_;
  Trials trials_;
  Trimmed fitted_;
  CandidateFitter all_rows_;
  Portfolio portfolio_;
  std::vector<Run> runs_;
  std::vector<TriedCandidate> tried_;
};

void Search::choose_shape(const LossChoice& loss) {
  round(
      0.05, stop_, [&](const Run& run) { return portfolio_.shapes(run.footing, loss); },
      [&](Run& run, Outcomes found) {
        if (found.size() < shape_design().size()) return;
        std::vector<std::vector<double>> regrets;
        for (Outcome& one : found) regrets.push_back(std::move(one.scores));
        run.footing.shapes[loss.kind] = best_shape(regrets, run.judge.rows().weights());
      });
}

void Search::lengthen(const Learner& learner) {
  const auto propose = [&](const Run& run) {
    std::vector<Candidate> candidates;
    for (const Outcome* one :
         among(run, [&](const Candidate& c) { return c.learner.get() == &learner; })) {
      if (const auto longer = portfolio_.longer(one->candidate); longer && one->best_at_end) {
        candidates.push_back(*longer);
      }
    }
    return candidates;
  };
  round(0.4 / static_cast<double>(learners_.size()), stop_, propose, [](Run& run, Outcomes found) {
    for (Outcome& one : found) {
      *std::ranges::find_if(run.outcomes, [&](const Outcome& old) {
        return alike(old.candidate, one.candidate);
      }) = std::move(one);
    }
  });
}

void Search::choose_members(Run& run) const {
  run.ours = run.judge.blend(allowed(run), options_.members);
  const auto squared =
      among(run, [](const Candidate& c) { return c.loss.kind == LossKind::squared; });
  if (!squared.empty()) run.squared = run.judge.blend(squared, options_.members);

  // The levels are the plainest of the pilots, which any other must clearly beat. A search that was
  // kept to other learners takes them only if they clearly win, and one kept to other losses never.
  const Outcome& levels = run.levels.value();
  if (!folds_.by_regret() || !portfolio_.allows(levels.candidate) || fitted_.data().has_sides()) {
    return;
  }
  const Estimate gain = run.judge.gain(run.ours, run.judge.predicted(levels));
  // A steady trend, say, may not have changed a decision yet.
  if (gain.mean >= -gain.error && run.judge.predicts_far_better(run.ours, levels)) return;
  const bool offered = std::ranges::count(learners_, options_.pilots.path) > 0;
  // A fold's run sees models of fewer rows than it goes on to use, and so too small a gain.
  const double enough = &run == &runs_.back() ? gain.error : 0;
  run.kept_levels = (offered ? gain.mean <= enough : gain.high < 0) &&
                    options_.pilots.can_fit_levels(fitted_.data());
  if (run.kept_levels) run.ours = {{&levels, 1}};
}

Tuned Search::conclude() const {
  Tuned tuned{.summary = {.searched = folds_.hindsight().data().decisions(),
                          .folds = runs_.size() - 1,
                          .stopped_early = stop_.stop_requested(),
                          .tried = tried_}};
  if (folds_.by_regret()) judge_runs(folds_, runs_, tuned.summary);
  std::vector<Candidate> members;
  for (const auto& [outcome, weight] : runs_.back().ours) {
    members.emplace_back(outcome->candidate).weight = weight;
  }
  tuned.predictor = all_rows_.fit_all(members, options_.abandon);
  tuned.predictor.outliers = folds_.outliers();
  require_wanted(options_);
  const auto on_items =
      among(runs_.back(), [](const Candidate& c) { return c.loss.traits().has_breakpoints; });
  if (!on_items.empty()) {
    tuned.losses = all_rows_.standalone_losses(on_items[0]->candidate);
    tuned.losses_on_logs = on_items[0]->candidate.pilot.log_link;
  }
  return tuned;
}

}  // namespace

TuneOptions TuneOptions::single() const {
  TuneOptions narrowed = *this;
  narrowed.members = 1;
  narrowed.log_link = narrowed.from_pilot = false;
  narrowed.derived = {};
  return narrowed;
}

Tuned tune(const Dataset& data, const Problem& problem, const Learners& learners,
           const TuneOptions& options) {
  require(data.decisions() >= kFewestDecisions, "there are ", data.decisions(),
          " decisions, but tuning needs at least ", kFewestDecisions);
  require(data.features.rows() == data.rows(), "there are ", data.features.rows(),
          " rows of features for ", data.rows(), " of labels");
  require(!learners.empty() && std::ranges::count(learners, nullptr) == 0,
          "the search needs a learner");
  require(options.members > 0, "the search must keep at least one model");
  require(options.time_limit >= 0, "the time limit must be 0 or more, not ", options.time_limit);
  data.validate();
  suitable_losses(problem, data, options.losses);  // To refuse before any work.
  const Deadline deadline(options.stop, options.abandon, kSearchShare * options.time_limit);
  Tuned tuned;
  with_threads(options.threads,
               [&] { tuned = Search(data, problem, learners, options, deadline.token()).run(); });
  return tuned;
}

}  // namespace pllf
