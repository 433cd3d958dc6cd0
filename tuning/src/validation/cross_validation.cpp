#include "validation/cross_validation.hpp"

#include <mutex>
#include <utility>

#include "jobs/parallel.hpp"

namespace pllf {

Candidate ChosenStage::candidate() const {
  Candidate result = scored->candidate;
  if (scored->results[0].size() > 1) result.stage = static_cast<int>(stage);
  return result;
}

void CrossValidation::record(ScoredCandidate& scored, size_t fold, const JobResult& result) const {
  const Dataset& rows = folds_[fold].validation;
  const size_t head = 1 + rows.decisions();
  const size_t stages = (std::max(result.scores.size(), head) - head) / 2;
  require(stages > 0 && (result.predictions.empty() ||
                         result.predictions.size() == stages * rows.labels.size()),
          "a job's result is not of this search");
  scored.seconds += result.scores[0];
  std::copy_n(&result.scores[1], rows.decisions(), &scored.regrets[folds_[fold].start]);
  for (size_t s = 0; s < stages; ++s) {
    auto& own = scored.results[fold].emplace_back();
    own.sums = {result.scores[head + 2 * s], result.scores[head + 2 * s + 1]};
    if (result.predictions.empty()) continue;
    own.predictions = {rows.rows(), rows.targets()};
    std::copy_n(&result.predictions[s * rows.labels.size()], rows.labels.size(),
                own.predictions.data());
  }
}

void CrossValidation::finish(ScoredCandidate& scored) {
  // A learner that stops by itself has only the stages that every fold reached.
  size_t stages = scored.results[0].size();
  for (const auto& results : scored.results) stages = std::min(stages, results.size());
  for (auto& results : scored.results) results.resize(stages);

  for (size_t k = 0; k < folds_.size(); ++k) {
    const size_t by_regret = choose({{&scored}, Measure::regret}, k)[0].stage;
    const size_t by_error = choose({{&scored}, Measure::squared_error}, k)[0].stage;
    for (size_t s = 0; s < stages; ++s) {
      if (s != by_regret && s != by_error) scored.results[k][s].predictions = {};
    }
  }
  if (folds_.can_judge_regret()) {
    progress_.best_regret = std::min(progress_.best_regret, choose({{&scored}})[0].score);
  }
}

std::vector<ScoredCandidate> CrossValidation::run(std::span<const Candidate> candidates,
                                                  bool every_stage, double share,
                                                  const std::stop_token& stop) {
  std::vector<ScoredCandidate> trials;
  std::vector<Job> jobs;
  for (const auto& candidate : candidates) {
    trials.push_back({candidate, std::vector<std::vector<ScoredCandidate::Result>>(folds_.size()),
                      folds_.weights()});
    for (size_t k = 0; k < folds_.size(); ++k) jobs.push_back({candidate, k, every_stage});
  }
  std::vector<size_t> finished(trials.size());
  std::mutex mutex;
  const auto compute = [&](size_t j) { return folds_.run(jobs[j], stop); };
  const auto accept = [&](size_t j, const JobResult& result) {
    if (result.scores.empty()) return;
    const size_t c = j / folds_.size();
    const std::scoped_lock lock(mutex);
    record(trials[c], jobs[j].fold, result);
    if (++finished[c] == folds_.size()) finish(trials[c]);
    progress_.done += share / static_cast<double>(jobs.size());
    if (options_.progress) options_.progress(progress_);
  };
  // A batch that nothing may stop is the last resort after the time has run out.
  dispatch(stop.stop_possible() ? options_.dispatcher : nullptr,
           {jobs.size(), jobs, compute, accept, stop});

  std::vector<ScoredCandidate> whole;
  for (size_t c = 0; c < trials.size(); ++c) {
    if (finished[c] == folds_.size()) whole.push_back(std::move(trials[c]));
  }
  return whole;
}

std::vector<ChosenStage> CrossValidation::choose(const ChoiceRule& rule,
                                                 std::optional<size_t> without_fold) const {
  std::vector<ChosenStage> picks;
  for (const ScoredCandidate* scored : rule.list) {
    std::vector<double> scores(scored->results[0].size());
    double weight = 0;
    for (size_t k = 0; k < folds_.size(); ++k) {
      if (k == without_fold) continue;
      weight += folds_[k].weight;
      for (size_t s = 0; s < scores.size(); ++s) {
        scores[s] += scored->results[k][s].sums[static_cast<size_t>(rule.measure)];
      }
    }
    // Neighbouring stages are nearly the same model, so a dip in regret at one alone is mostly
    // luck.
    const auto smoothed = [&](size_t s) {
      if (rule.measure == Measure::squared_error) return scores[s];
      return scores[s > 0 ? s - 1 : s] + 4 * scores[s] + scores[std::min(s + 1, scores.size() - 1)];
    };
    const size_t stage = std::ranges::min(index_range(0, scores.size()), {}, smoothed);
    picks.push_back({scored, stage, scores[stage] / (weight > 0 ? weight : 1)});
  }
  std::ranges::stable_sort(picks, {}, &ChosenStage::score);
  picks.resize(std::min(rule.count, picks.size()));

  // Averaging helps among near equals. One that loses on every fold, and by over 3%, only dilutes.
  const auto dilutes = [&, best = picks.at(0)](const ChosenStage& pick) {
    const auto sum = [&](const ChosenStage& p, size_t k) {
      return p.scored->results[k][p.stage].sums[static_cast<size_t>(rule.measure)];
    };
    return pick.score > 1.03 * best.score &&
           std::ranges::all_of(index_range(0, folds_.size()), [&](size_t k) {
             return k == without_fold || sum(pick, k) >= sum(best, k);
           });
  };
  picks.erase(std::remove_if(picks.begin() + 1, picks.end(), dilutes), picks.end());
  return picks;
}

Matrix<double> CrossValidation::predictions(const ChosenStage& pick, size_t fold) const {
  const auto& kept = pick.scored->results[fold][pick.stage].predictions;
  if (!kept.empty()) return kept;
  ScoredCandidate again{
      {}, std::vector<std::vector<ScoredCandidate::Result>>(folds_.size()), folds_.weights()};
  const auto result = folds_.run({pick.candidate(), fold, true}, options_.abandon);
  require_wanted(options_);
  record(again, fold, result);
  return again.results[fold].at(pick.stage).predictions;
}

std::vector<Matrix<double>> CrossValidation::predictions(const ChoiceRule& rule) const {
  std::vector<Matrix<double>> means(folds_.size());
  run_jobs(folds_.size(), [&](size_t k) {
    const auto picks = choose(rule, k);
    means[k] = {folds_[k].validation.rows(), folds_[k].validation.targets()};
    for (const ChosenStage& pick : picks) means[k] += predictions(pick, k);
    for (double& value : means[k]) value /= static_cast<double>(picks.size());
  });
  return means;
}

}  // namespace pllf
