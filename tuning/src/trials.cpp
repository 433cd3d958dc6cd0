#include "trials.hpp"

#include <mutex>
#include <utility>

#include "parallel.hpp"

namespace pllf {

Candidate Pick::candidate() const {
  Candidate result = trial->candidate;
  if (trial->results[0].size() > 1) result.stage = static_cast<int>(stage);
  return result;
}

void Trials::record(Trial& trial, size_t fold, const JobResult& result) const {
  const Dataset& rows = folds_[fold].validation;
  const size_t head = 1 + rows.decisions();
  const size_t stages = (std::max(result.scores.size(), head) - head) / 2;
  require(stages > 0 && (result.predictions.empty() ||
                         result.predictions.size() == stages * rows.labels.size()),
          "a job's result is not of this search");
  trial.seconds += result.scores[0];
  std::copy_n(&result.scores[1], rows.decisions(), &trial.regrets[folds_[fold].start]);
  for (size_t s = 0; s < stages; ++s) {
    auto& own = trial.results[fold].emplace_back();
    own.sums = {result.scores[head + 2 * s], result.scores[head + 2 * s + 1]};
    if (result.predictions.empty()) continue;
    own.predictions = {rows.rows(), rows.targets()};
    std::copy_n(&result.predictions[s * rows.labels.size()], rows.labels.size(),
                own.predictions.data());
  }
}

void Trials::finish(Trial& trial) {
  // A learner that stops by itself has only the stages that every fold reached.
  size_t stages = trial.results[0].size();
  for (const auto& results : trial.results) stages = std::min(stages, results.size());
  for (auto& results : trial.results) results.resize(stages);

  for (size_t k = 0; k < folds_.size(); ++k) {
    const size_t by_regret = choose({{&trial}, Measure::regret}, k)[0].stage;
    const size_t by_error = choose({{&trial}, Measure::squared_error}, k)[0].stage;
    for (size_t s = 0; s < stages; ++s) {
      if (s != by_regret && s != by_error) trial.results[k][s].predictions = {};
    }
  }
  if (folds_.can_judge_regret()) {
    progress_.best_regret = std::min(progress_.best_regret, choose({{&trial}})[0].score);
  }
}

std::vector<Trial> Trials::run(std::span<const Candidate> candidates, bool every_stage,
                               double share, const std::stop_token& stop) {
  std::vector<Trial> trials;
  std::vector<Job> jobs;
  for (const auto& candidate : candidates) {
    trials.push_back(
        {candidate, std::vector<std::vector<Trial::Result>>(folds_.size()), folds_.weights()});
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

  std::vector<Trial> whole;
  for (size_t c = 0; c < trials.size(); ++c) {
    if (finished[c] == folds_.size()) whole.push_back(std::move(trials[c]));
  }
  return whole;
}

std::vector<Pick> Trials::choose(const Rule& rule, std::optional<size_t> without_fold) const {
  std::vector<Pick> picks;
  for (const Trial* trial : rule.list) {
    std::vector<double> scores(trial->results[0].size());
    double weight = 0;
    for (size_t k = 0; k < folds_.size(); ++k) {
      if (k == without_fold) continue;
      weight += folds_[k].weight;
      for (size_t s = 0; s < scores.size(); ++s) {
        scores[s] += trial->results[k][s].sums[static_cast<size_t>(rule.measure)];
      }
    }
    // Neighbouring stages are nearly the same model, so a dip in regret at one alone is mostly
    // luck.
    const auto smoothed = [&](size_t s) {
      if (rule.measure == Measure::squared_error) return scores[s];
      return scores[s > 0 ? s - 1 : s] + 4 * scores[s] + scores[std::min(s + 1, scores.size() - 1)];
    };
    const size_t stage = std::ranges::min(index_range(0, scores.size()), {}, smoothed);
    picks.push_back({trial, stage, scores[stage] / (weight > 0 ? weight : 1)});
  }
  std::ranges::stable_sort(picks, {}, &Pick::score);
  picks.resize(std::min(rule.count, picks.size()));

  // Averaging helps among near equals. One that loses on every fold, and by over 3%, only dilutes.
  const auto dilutes = [&, best = picks.at(0)](const Pick& pick) {
    const auto sum = [&](const Pick& p, size_t k) {
      return p.trial->results[k][p.stage].sums[static_cast<size_t>(rule.measure)];
    };
    return pick.score > 1.03 * best.score &&
           std::ranges::all_of(index_range(0, folds_.size()), [&](size_t k) {
             return k == without_fold || sum(pick, k) >= sum(best, k);
           });
  };
  picks.erase(std::remove_if(picks.begin() + 1, picks.end(), dilutes), picks.end());
  return picks;
}

Matrix<double> Trials::predictions(const Pick& pick, size_t fold) const {
  const auto& kept = pick.trial->results[fold][pick.stage].predictions;
  if (!kept.empty()) return kept;
  Trial again{{}, std::vector<std::vector<Trial::Result>>(folds_.size()), folds_.weights()};
  const auto result = folds_.run({pick.candidate(), fold, true}, options_.abandon);
  require_wanted(options_);
  record(again, fold, result);
  return again.results[fold].at(pick.stage).predictions;
}

std::vector<Matrix<double>> Trials::predictions(const Rule& rule) const {
  std::vector<Matrix<double>> means(folds_.size());
  run_jobs(folds_.size(), [&](size_t k) {
    const auto picks = choose(rule, k);
    means[k] = {folds_[k].validation.rows(), folds_[k].validation.targets()};
    for (const Pick& pick : picks) means[k] += predictions(pick, k);
    for (double& value : means[k]) value /= static_cast<double>(picks.size());
  });
  return means;
}

}  // namespace pllf
