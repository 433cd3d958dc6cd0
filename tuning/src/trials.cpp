#include "trials.hpp"

#include <chrono>
#include <cmath>

#include "parallel.hpp"

namespace pllf {
namespace {

void check_folds(const std::vector<Fold>& folds, size_t decisions) {
  require(folds.size() >= 2, "the search needs at least two folds");
  std::vector<size_t> judged_in(decisions, folds.size());
  for (size_t k = 0; k < folds.size(); ++k) {
    require(folds[k].training.size() >= 2 && !folds[k].validation.empty(), "fold ", k,
            " needs two decisions to fit on and one to judge by");
    for (const size_t i : folds[k].validation) {
      require(i < decisions, "fold ", k, " names decision ", i, " of ", decisions);
      require(judged_in[i] == folds.size(), "decision ", i, " is validated twice");
      judged_in[i] = k;
    }
    for (const size_t i : folds[k].training) {
      require(i >= decisions || judged_in[i] != k, "fold ", k, " both fits on and judges by decision ", i);
    }
  }
}

// A long table's mean label at each position in a decision, less the mean of them all.
std::vector<double> position_effects(const Dataset& data) {
  if (!data.grouped()) return {};
  const double mean = SquaredError(data).constant()[0];
  std::vector<double> sums;
  std::vector<double> weights;
  for (size_t i = 0; i < data.decisions(); ++i) {
    const auto labels = data.part(data.labels, i);
    sums.resize(std::max(sums.size(), labels.size()));
    weights.resize(sums.size());
    const double weight = data.decision_weight(i);
    for (size_t k = 0; k < labels.size(); ++k) {
      if (std::isnan(labels[k])) continue;
      sums[k] += weight * (labels[k] - mean);
      weights[k] += weight;
    }
  }
  for (size_t k = 0; k < sums.size(); ++k) sums[k] /= weights[k] > 0 ? weights[k] : 1;
  return sums;
}

}  // namespace

Trials::Split::Split(const Hindsight& whole, const Fold& fold, std::uint64_t seed)
    : training(whole.data().select(fold.training)),
      validation(whole.data().select(fold.validation)),
      fitted(whole, training, fold.training),
      judged(whole, validation, fold.validation),
      bench(training, whole.problem(), {.seed = seed, .hindsight = &fitted}),
      held_out(bench.expansion(), validation) {}

Trials::Trials(const Hindsight& hindsight, const std::vector<Fold>& folds, const TuneOptions& options)
    : options_(options) {
  const Dataset& data = hindsight.data();
  check_folds(folds, data.decisions());
  for (const Fold& fold : folds) {
    folds_.emplace_back(hindsight, fold, options.seed);
    for (const size_t i : fold.validation) weights_.push_back(data.complete(i) ? data.decision_weight(i) : 0);
    starts_.push_back(weights_.size());
  }
}

std::vector<double> Trials::regrets(size_t fold, const Matrix<double>& predictions) const {
  try {
    return folds_[fold].judged.regrets(predictions);
  } catch (const DecisionError& error) {
    fail(error.cause);  // Its number counts within the fold, and would mislead.
  }
}

std::vector<double> Trials::regrets_without_features() const {
  std::vector<double> series;
  for (size_t k = 0; k < folds(); ++k) {
    const Dataset& rows = folds_[k].validation;
    Matrix<double> usual(rows.rows(), rows.targets());
    add_to_rows(usual, folds_[k].bench.constant());
    const auto effects = position_effects(folds_[k].training);
    for (size_t i = 0; i < rows.decisions(); ++i) {
      for (size_t j = 0; j < std::min(effects.size(), rows.row_count(i)); ++j) rows.part(usual, i)[j] += effects[j];
    }
    std::ranges::copy(regrets(k, usual), std::back_inserter(series));
  }
  return series;
}

std::vector<Trial> Trials::run(std::span<const Candidate> candidates, const std::stop_token& stop,
                               double share_of_search) {
  std::vector<Trial> trials(candidates.size());
  std::vector<size_t> finished(candidates.size());
  std::mutex mutex;
  const size_t jobs = candidates.size() * folds();
  run_jobs(jobs, [&](size_t job) {
    const size_t c = job / folds();
    const size_t k = job % folds();
    const std::stop_token own = first_ && c == 0 ? std::stop_token() : stop;
    if (own.stop_requested()) return;
    const auto started = std::chrono::steady_clock::now();
    std::vector<Matrix<double>> predictions;
    folds_[k].bench.fit(candidates[c], [&](const Member& member, const Model& model) {
      predictions.push_back(predict(member, model, folds_[k].held_out, std::nullopt));
    }, own);
    if (!options_.stages || candidates[c].stage != Candidate::kLastStage) {
      predictions.erase(predictions.begin(), predictions.end() - 1);
    }
    std::vector<std::vector<double>> series;
    for (const auto& stage : predictions) {
      if (!own.stop_requested()) series.push_back(regrets(k, stage));
    }
    if (own.stop_requested()) return;

    const std::scoped_lock lock(mutex);
    Trial& trial = trials[c];
    if (finished[c]++ == 0) {
      trial.candidate = candidates[c];
      trial.stages.assign(predictions.size(), {std::vector<Matrix<double>>(folds()), std::vector<double>(weights_.size())});
    }
    // A learner that stops by itself has only the stages that every fold reached.
    trial.stages.resize(std::min(trial.stages.size(), predictions.size()));
    for (size_t s = 0; s < trial.stages.size(); ++s) {
      trial.stages[s].predictions[k] = std::move(predictions[s]);
      std::ranges::copy(series[s], trial.stages[s].regrets.data() + start(k));
      if (finished[c] == folds()) best_ = std::min(best_, series_mean(trial.stages[s].regrets, weights_).mean);
    }
    trial.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    done_ += share_of_search / static_cast<double>(jobs);
    if (options_.progress) options_.progress({done_, best_});
  });
  first_ = first_ && candidates.empty();

  std::vector<Trial> whole;
  for (size_t c = 0; c < trials.size(); ++c) {
    if (finished[c] == folds()) whole.push_back(std::move(trials[c]));
  }
  return whole;
}

}  // namespace pllf
