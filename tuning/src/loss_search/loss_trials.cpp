#include "loss_search/loss_trials.hpp"

#include <cmath>

namespace pllf {
namespace {

std::vector<size_t> validated(const std::vector<Fold>& folds) {
  std::vector<size_t> all;
  for (const Fold& fold : folds) {
    all.insert(all.end(), fold.validation.begin(), fold.validation.end());
  }
  return all;
}

}  // namespace

LossTrials::Splits::Splits(const Hindsight& hindsight, std::vector<Fold> own)
    : folds(std::move(own)), rows(hindsight, validated(folds), {}, true) {
  require(std::ranges::max(rows.weights()) > 0, "no validation decision has all its labels");
  for (const Fold& fold : folds) {
    starts.push_back(starts.back() + hindsight.data().rows_of(fold.validation).size());
  }
}

void LossTrials::place(const LossChoice& loss, const Splits& splits, size_t fold,
                       const Matrix<double>& part, Matrix<double>& all) const {
  const size_t rows = splits.starts[fold + 1] - splits.starts[fold];
  require(part.rows() == rows && part.cols() == targets_, "the training function predicted ",
          part.rows(), " x ", part.cols(), " values for ", rows, " x ", targets_, " labels");
  require(std::ranges::all_of(part, [](double p) { return std::isfinite(p); }), "under the ",
          loss.describe(), ", the training function predicted a number that is not finite");
  std::ranges::copy(part, all.row(splits.starts[fold]).begin());
}

void LossTrials::advance(double share) {
  state_.done = std::min(1.0, state_.done + share);
  if (progress_) progress_(state_);
}

std::vector<std::optional<Predicted>> LossTrials::run(std::span<const LossChoice> losses,
                                                      const Splits& splits, double share) {
  const size_t folds = splits.folds.size();
  std::vector<LossJob> jobs;
  for (const LossChoice& loss : losses) {
    for (const Fold& fold : splits.folds) jobs.push_back({loss, &fold});
  }
  std::vector<std::optional<Predicted>> results(losses.size());
  std::vector values(losses.size(), Matrix<double>(splits.starts.back(), targets_));
  std::vector missing(losses.size(), folds);
  run_(jobs, [&](size_t j, const Matrix<double>& part) {
    const size_t k = j / folds;
    if (!part.empty()) place(losses[k], splits, j % folds, part, values[k]);
    std::unique_lock lock(mutex_);
    if (!part.empty() && --missing[k] == 0) {
      lock.unlock();
      const Predicted& done = results[k].emplace(splits.rows, std::move(values[k]));
      lock.lock();
      state_.best_regret = std::min(state_.best_regret, splits.rows.mean(done.scores));
    }
    advance(share / static_cast<double>(jobs.size()));
  });
  return results;
}

Predicted LossTrials::run_each(std::span<const LossChoice> losses, const Splits& splits,
                               const std::function<const Predicted*(const LossChoice&)>& known,
                               double share) {
  Matrix<double> values(splits.starts.back(), targets_);
  std::vector<LossJob> jobs;
  for (size_t f = 0; f < splits.folds.size(); ++f) {
    if (const Predicted* earlier = known(losses[f])) {
      std::ranges::copy(
          earlier->values.row(splits.starts[f], splits.starts[f + 1] - splits.starts[f]),
          values.row(splits.starts[f]).begin());
    } else {
      jobs.push_back({losses[f], &splits.folds[f]});
    }
  }
  run_(jobs, [&](size_t j, const Matrix<double>& part) {
    place(jobs[j].loss, splits, jobs[j].fold - splits.folds.data(), part, values);
  });
  const std::scoped_lock lock(mutex_);
  advance(share);
  return {splits.rows, std::move(values)};
}

}  // namespace pllf
