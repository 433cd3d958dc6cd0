// The search varies one thing at a time: the link and features on the pilots, then the
// learner, then the slopes, and last the loss on each learner's best set-up.

#include <algorithm>
#include <ranges>

#include "model/outliers.hpp"
#include "pllf/shape_search.hpp"
#include "pllf/tune.hpp"
#include "search/deadline.hpp"
#include "validation/cross_validation.hpp"
#include "validation/evidence.hpp"

namespace pllf {
namespace {

// A member's refit costs a third of its four folds, so a quarter of the time is left for that.
constexpr double kSearchShare = 0.75;
// The last stages, 8 epochs or 32 rounds, where every pass calls a slow solver.
constexpr int kFewEpochs = 3;
constexpr int kFewRounds = 5;

class Search {
 public:
  Search(const Dataset& data, const Problem& problem, const Learners& learners,
         const TuneOptions& options, std::stop_token stop)
      : data_(data),
        problem_(problem),
        learners_(learners),
        options_(options),
        losses_(suitable_losses(problem, data, options.losses)),
        stop_(std::move(stop)),
        folds_(data, problem, options),
        validation_(folds_, options),
        measure_(folds_.can_judge_regret() ? Measure::regret : Measure::squared_error),
        fitted_(data, folds_.outliers()),
        all_rows_(fitted_.data(), problem,
                  {.pilots = options.pilots,
                   .seed = options.seed,
                   .hindsight = &folds_.hindsight().data() == &fitted_.data() ? &folds_.hindsight()
                                                                              : nullptr}) {}

  Tuned run() {
    choose_pilots();
    if (std::ranges::count(learners_, options_.pilots.path) == 0) only_pilots_ = results_.size();
    attempt(set_ups(), 0.35, stop_);
    if (measure_ == Measure::regret || !allows(LossKind::squared)) try_losses();
    require_wanted(options_);
    if (allowed().empty()) {  // The time ran out.
      Candidate quick =
          under({learners_[0], {}, pilots_[0].basis, pilots_[0], options_.from_pilot}, losses_[0]);
      quick.stage = learners_[0] == options_.pilots.path ? Candidate::kLastStage : kFewEpochs;
      attempt({quick}, 0, {});
    }
    return conclude();
  }

 private:
  bool allows(LossKind kind) const {
    return std::ranges::count(losses_, kind, &LossChoice::kind) > 0;
  }

  ScoredList tried(auto wanted) const {
    ScoredList list;
    for (const ScoredCandidate& scored : results_ | std::views::drop(only_pilots_)) {
      if (wanted(scored.candidate)) list.push_back(&scored);
    }
    return list;
  }

  ScoredList allowed() const {
    return tried([&](const Candidate& c) { return allows(c.loss.kind); });
  }

  ScoredList attempt(std::vector<Candidate> candidates, double share, const std::stop_token& stop) {
    std::erase_if(candidates, [&](auto& c) {
      return std::ranges::count(results_, c, &ScoredCandidate::candidate) > 0;
    });
    ScoredList added;
    for (ScoredCandidate& scored : validation_.run(candidates, true, share, stop)) {
      added.push_back(&results_.emplace_back(std::move(scored)));
    }
    return added;
  }

  void choose_pilots();
  std::vector<Candidate> set_ups() const;
  Candidate under(Candidate candidate, const LossChoice& loss) const;
  SlopeShape search_shape(const Candidate& plain);
  void try_losses();
  bool prefers_levels(const Estimate& gain) const;
  std::vector<Candidate> judge(TuneSummary& summary) const;
  Tuned conclude() const;

  const Dataset& data_;
  const Problem& problem_;
  const Learners& learners_;
  const TuneOptions& options_;
  std::vector<LossChoice> losses_;
  std::stop_token stop_;
  PreparedFolds folds_;
  CrossValidation validation_;
  Measure measure_;
  Trimmed fitted_;
  CandidateFitter all_rows_;
  std::vector<Pilot> pilots_;  // The best for each link: first the identity, then any log.
  bool log_leads_ = false;
  std::deque<ScoredCandidate> results_;
  // How many of the first results are of a learner that was not asked for.
  size_t only_pilots_ = 0;
  std::optional<Candidate> tuned_on_items_;
};

void Search::choose_pilots() {
  const DerivedKinds offered = all_rows_.derived().offers();
  DerivedKinds wanted = options_.derived;
  // Where items are decided one by one, a user may ask about any few, and must get the same answer.
  wanted.groups = wanted.groups && !has_miss_costs(problem_, data_);
  const bool in_own_units =
      std::ranges::any_of(losses_, [](auto& loss) { return !loss.given.empty(); });
  const bool can_log =
      options_.log_link && !in_own_units && !Link::logs_of(fitted_.data().labels).identity();
  for (const bool log : {false, true}) {
    if (log && !can_log) break;
    DerivedKinds basis{.logs = log && offered.logs && wanted.logs,
                       .groups = offered.groups && wanted.groups};
    std::vector<Candidate> variants;
    for (const bool codes : {false, offered.codes && wanted.codes}) {
      if (!variants.empty() && !codes) break;
      basis.codes = codes;
      variants.push_back(
          {.learner = options_.pilots.path, .basis = basis, .pilot = {log, basis, 0.01}});
    }
    const auto list = attempt(variants, 0.04, stop_);
    Pilot& pilot = pilots_.emplace_back(variants[0].pilot);
    if (list.empty()) continue;
    const ScoredCandidate* best = validation_.choose({list, measure_})[0].scored;
    pilot = best->candidate.pilot;
    pilot.penalty = options_.stages
                        ? options_.pilots.penalties.at(
                              validation_.choose({{best}, Measure::squared_error})[0].stage)
                        : options_.pilots.penalties.back();
  }
  const auto so_far = tried([](const Candidate&) { return true; });
  log_leads_ =
      !so_far.empty() && validation_.choose({so_far, measure_})[0].scored->candidate.pilot.log_link;
}

std::vector<Candidate> Search::set_ups() const {
  std::vector<Candidate> candidates;
  for (const auto& learner : learners_) {
    if (learner == options_.pilots.path) continue;  // The pilots are its set-ups.
    for (const bool from_pilot : {true, false}) {
      for (const Pilot& pilot : pilots_) {
        DerivedKinds basis = pilot.basis;
        basis.codes = basis.codes && !learner->splits();
        const bool wanted =
            from_pilot ? options_.from_pilot : !options_.from_pilot || pilot.log_link == log_leads_;
        if (wanted) candidates.push_back({learner, {}, basis, pilot, from_pilot});
      }
    }
  }
  return candidates;
}

Candidate Search::under(Candidate candidate, const LossChoice& loss) const {
  candidate.loss = loss;
  candidate.pilot = pilots_.at(candidate.pilot.log_link ? 1 : 0);
  // A decision loss has little to say about a model that is still far off.
  candidate.from_pilot =
      candidate.from_pilot || (options_.from_pilot && loss.traits().on_decisions);
  if (loss.traits().calls_solver && problem_.expensive()) {
    candidate.stage = candidate.learner->splits() ? kFewRounds : kFewEpochs;
  }
  // Stochastic steps have no path of penalties. Their gradients are noisier than squared error's,
  // so they take somewhat more than the pilot's.
  if (loss.traits().calls_solver && candidate.learner == options_.pilots.path) {
    candidate.learner = options_.pilots.at(3 * candidate.pilot.penalty);
  }
  return candidate;
}

SlopeShape Search::search_shape(const Candidate& plain) {
  // On items the plain shape is a loss that may have been tried under its own name.
  Candidate named = plain;
  const LossKind twin = two_slope_loss(problem_, data_);
  if (!plain.loss.traits().on_decisions && allows(twin)) named.loss.kind = twin;
  attempt({named}, 0.03, stop_);
  const auto first = tried([&](const Candidate& c) { return c == named; });
  if (first.empty() || measure_ != Measure::regret) return plain.loss.shape;
  const auto shapes = shape_design();
  std::vector<Candidate> candidates(shapes.size(), validation_.choose({first})[0].candidate());
  for (size_t i = 0; i < shapes.size(); ++i) candidates[i].loss = {plain.loss.kind, shapes[i]};
  std::vector<std::vector<double>> regrets;
  for (ScoredCandidate& scored : validation_.run(candidates, false, 0.08, stop_)) {
    regrets.push_back(std::move(scored.regrets));
  }
  return regrets.size() < shapes.size() ? plain.loss.shape : best_shape(regrets, folds_.weights());
}

void Search::try_losses() {
  std::vector<Candidate> leaders;
  for (const auto& learner : learners_) {
    const auto own = tried([&](const Candidate& c) { return c.learner == learner; });
    if (!own.empty()) leaders.push_back(validation_.choose({own, measure_})[0].scored->candidate);
  }
  if (leaders.empty()) return;

  // Every loss on the first learner, which ranks them.
  std::vector<Candidate> candidates;
  for (LossChoice loss : losses_) {
    if (loss.kind == LossKind::squared) continue;
    if (loss.traits().has_shape) loss.shape = search_shape(under(leaders[0], loss));
    candidates.push_back(under(leaders[0], loss));
    if (loss.traits().has_breakpoints) tuned_on_items_ = candidates.back();
  }
  attempt(candidates, 0.08, stop_);
  std::vector<std::pair<double, LossChoice>> ranked;
  for (const Candidate& candidate : candidates) {
    const auto own = tried([&](const Candidate& c) { return c == candidate; });
    if (!own.empty()) {
      ranked.emplace_back(validation_.choose({own, measure_})[0].score, candidate.loss);
    }
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& pair) { return pair.first; });

  // Trees are the slowest to fit, so they take only the best two, and none that calls a slow
  // solver.
  candidates.clear();
  for (const Candidate& leader : leaders | std::views::drop(1)) {
    size_t taken = 0;
    for (const LossChoice& loss : std::views::values(ranked)) {
      const bool sparing = leader.learner->splits() && options_.losses.empty();
      if (sparing && ((loss.traits().calls_solver && problem_.expensive()) || ++taken > 2)) {
        continue;
      }
      candidates.push_back(under(leader, loss));
    }
  }
  attempt(candidates, 0.27, stop_);
}

// The levels are the plainest of the pilots, which any other must clearly beat. A search that was
// kept to other learners takes them only if they clearly win, and one kept to other losses never.
bool Search::prefers_levels(const Estimate& gain) const {
  if (!allows(all_rows_.level_candidate().loss.kind) || data_.has_sides()) return false;
  const bool offered = std::ranges::count(learners_, options_.pilots.path) > 0;
  return (offered ? gain.mean <= gain.error : gain.high < 0) &&
         options_.pilots.can_fit_levels(fitted_.data());
}

// Returns what to fit. Each way of choosing, from the plainest to the boldest, takes over only if
// it did clearly better on decisions that it did not choose by.
std::vector<Candidate> Search::judge(TuneSummary& summary) const {
  const auto members = [&](const ChoiceRule& rule) {
    std::vector<Candidate> list;
    for (const ChosenStage& pick : validation_.choose(rule)) list.push_back(pick.candidate());
    return list;
  };
  if (measure_ != Measure::regret) return members({allowed(), measure_});
  std::vector<ChoiceRule> rules{{allowed(), measure_, options_.members}};
  const auto plain = tried(
      [](const Candidate& c) { return c.loss.kind == LossKind::squared && !c.pilot.log_link; });
  if (!plain.empty()) rules.insert(rules.end(), {{plain}, {plain, Measure::squared_error}});
  std::vector<OutOfFold> shown;
  for (const ChoiceRule& rule : rules) shown.emplace_back(folds_, validation_.predictions(rule));
  const OutOfFold usual(folds_, folds_.usual_values());
  const Evidence evidence(folds_, shown.back());

  size_t chosen = 0;
  const OutOfFold* squared = nullptr;
  if (!plain.empty()) {
    // The summary compares with the better of the two, however slight its lead.
    const size_t better = evidence.gain(shown[1], shown[2]).mean > 0 ? 1 : 2;
    const size_t holder = evidence.beats(shown[1], shown[2]) ? 1 : 2;
    squared = &shown[better];
    if (allows(LossKind::squared)) {
      if (!evidence.beats(shown[0], shown[holder])) chosen = holder;
      if (evidence.beats(*squared, shown[chosen])) chosen = better;
    }
  }
  summary.kept_levels = prefers_levels(evidence.gain(shown[chosen], usual));
  summary.kept_baseline = chosen > 0 && !summary.kept_levels;
  const OutOfFold& ours = summary.kept_levels ? usual : shown[chosen];
  if (squared != nullptr) {
    summary.squared_error = evidence.reported(summary.kept_baseline ? shown[0] : ours, *squared);
  }
  summary.no_features = evidence.reported(ours, usual);
  const auto& weights = folds_.paid_weights();
  summary.judged = weights.size() - std::ranges::count(weights, 0);
  summary.regret = series_mean(ours.regrets, weights, folds_.dates());
  summary.positions = folds_.positions();
  summary.regrets = ours.regrets;
  return summary.kept_levels ? std::vector{all_rows_.level_candidate()} : members(rules[chosen]);
}

Tuned Search::conclude() const {
  Tuned tuned;
  tuned.summary.searched = folds_.hindsight().data().decisions();
  tuned.summary.folds = folds_.size();
  tuned.summary.stopped_early = stop_.stop_requested();
  for (const ScoredCandidate& scored : results_) {
    const ChosenStage pick = validation_.choose({{&scored}})[0];
    tuned.summary.tried.push_back({pick.candidate(), pick.score, scored.seconds});
  }
  tuned.predictor = all_rows_.fit_all(judge(tuned.summary), options_.abandon);
  tuned.predictor.outliers = folds_.outliers();
  require_wanted(options_);
  if (tuned_on_items_) {
    tuned.losses = all_rows_.standalone_losses(*tuned_on_items_);
    tuned.losses_on_logs = tuned_on_items_->pilot.log_link;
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
  const Deadline deadline(options.stop, options.abandon, kSearchShare * options.time_limit);
  Tuned tuned;
  with_threads(options.threads,
               [&] { tuned = Search(data, problem, learners, options, deadline.token()).run(); });
  return tuned;
}

}  // namespace pllf
