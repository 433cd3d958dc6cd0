#include "selection.hpp"

#include <algorithm>

#include "parallel.hpp"

namespace pllf {

Candidate Pick::candidate() const {
  Candidate result = trial->candidate;
  if (trial->stages.size() > 1) result.stage = static_cast<int>(stage);
  return result;
}

Selector::Selector(const Trials& trials, std::optional<size_t> without_fold)
    : weights_(trials.weights()) {
  if (!without_fold) return;
  std::fill(weights_.data() + trials.start(*without_fold), weights_.data() + trials.start(*without_fold + 1), 0);
}

Pick Selector::best_stage(const Trial& trial) const {
  std::vector<double> means;
  for (const auto& stage : trial.stages) means.push_back(series_mean(stage.regrets, weights_).mean);
  // Neighbouring stages are nearly the same model, so a dip at one alone is mostly luck.
  const auto smoothed = [&](size_t s) {
    return (means[s > 0 ? s - 1 : s] + 4 * means[s] + means[std::min(s + 1, means.size() - 1)]) / 6;
  };
  const size_t stage = std::ranges::min(index_range(0, means.size()), {}, smoothed);
  return {&trial, stage, means[stage]};
}

std::vector<Pick> Selector::best(const TrialList& list, size_t count) const {
  std::vector<Pick> picks;
  for (const Trial* trial : list) picks.push_back(best_stage(*trial));
  std::ranges::stable_sort(picks, {}, &Pick::regret);
  picks.resize(std::min(count, picks.size()));
  return picks;
}

std::vector<double> cross_selected(const Trials& trials, const TrialList& list, size_t count) {
  std::vector<double> series(trials.weights().size());
  run_jobs(trials.folds(), [&](size_t k) {
    const auto picks = Selector(trials, k).best(list, count);
    const auto of = [&](const Pick& pick) -> auto& { return pick.trial->stages[pick.stage].predictions[k]; };
    Matrix<double> mean = of(picks[0]);
    for (const Pick& pick : std::span(picks).subspan(1)) mean += of(pick);
    for (double& value : mean) value /= static_cast<double>(picks.size());
    std::ranges::copy(trials.regrets(k, mean), series.data() + trials.start(k));
  });
  return series;
}

}  // namespace pllf
