#include "trials.hpp"

#include <chrono>
#include <cmath>
#include <mutex>
#include <utility>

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
      require(i >= decisions || judged_in[i] != k, "fold ", k,
              " both fits on and judges by decision ", i);
    }
  }
}

bool teaches_every_target(const Dataset& data, std::span<const size_t> decisions) {
  const auto rows = data.rows_of(decisions);
  return std::ranges::all_of(index_range(0, data.targets()), [&](size_t t) {
    return std::ranges::any_of(
        rows, [&](size_t row) { return !std::isnan(data.labels(row, t)) && data.weight(row) > 0; });
  });
}

// A long table's mean label at each position in a decision, less the mean of them all. Where
// decisions differ in size, a position does not name an item, and there are none.
std::vector<double> position_effects(const Dataset& data) {
  const auto same_size = [&](size_t i) { return data.row_count(i) == data.row_count(0); };
  if (!data.grouped() || !std::ranges::all_of(index_range(0, data.decisions()), same_size)) {
    return {};
  }
  const double mean = SquaredError(data).constant()[0];
  std::vector<double> sums(data.row_count(0));
  std::vector<double> weights(sums.size());
  for (size_t i = 0; i < data.decisions(); ++i) {
    const auto labels = data.part(data.labels, i);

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

Candidate Pick::candidate() const {
  Candidate result = trial->candidate;
  if (trial->results[0].size() > 1) result.stage = static_cast<int>(stage);
  return result;
}

Trials::Split::Split(const Hindsight& whole, const Fold& fold, std::uint64_t seed)
    : training(whole.data().select(fold.training)),
      validation(whole.data().select(fold.validation)),
      fitted(whole, training, fold.training),
      judged(whole, validation, fold.validation),
      bench(training, whole.problem(), {.seed = seed, .hindsight = &fitted}),
      held_out(bench.expansion(), validation) {}

std::vector<double> Trials::Split::regrets(const Matrix<double>& predictions) const {
  try {
    return judged.regrets(predictions);
  } catch (const DecisionError& error) {
    fail(error.cause);  // Its number counts within the fold, and would mislead.
  }
}

double Trials::Split::squared_error(const Matrix<double>& predictions) const {
  double sum = 0;
  for (size_t row = 0; row < validation.rows(); ++row) {
    double own = 0;
    for (size_t t = 0; t < validation.targets(); ++t) {
      const double error = predictions(row, t) - validation.labels(row, t);
      own += std::isnan(validation.labels(row, t)) ? 0 : error * error;
    }
    sum += validation.weight(row) * own;
  }
  return sum;
}

Trials::Trials(const Hindsight& hindsight, const std::vector<Fold>& folds,
               const TuneOptions& options)
    : options_(options) {
  const Dataset& data = hindsight.data();
  check_folds(folds, data.decisions());
  for (const Fold& fold : folds) {
    if (!teaches_every_target(data, fold.training)) continue;
    Split& split = folds_.emplace_back(hindsight, fold, options.seed);
    split.start = weights_.size();
    for (const size_t i : fold.validation) {
      split.weight += weights_.emplace_back(data.complete(i) ? data.decision_weight(i) : 0);
    }
  }
  require(folds_.size() >= 2,
          "a target is missing from nearly all the rows that validation would fit on; leave that "
          "target out, or give it more labels");

  without_features_ = judge_usual_values();
  auto usual = without_features_;
  std::erase_if(usual, [](double regret) { return !(regret > 0); });
  const size_t wild = 2 + usual.size() / 100;
  if (usual.size() <= wild) return;
  const auto high = usual.begin() + static_cast<std::ptrdiff_t>(wild);
  std::ranges::nth_element(usual, high, std::greater());
  cap_ = 3 * *high;
}

std::vector<double> Trials::capped(std::vector<double> regrets) const {
  for (double& regret : regrets) regret = std::min(regret, cap_);
  return regrets;
}

bool Trials::can_judge_regret() const {
  const auto positive = [](double weight) { return weight > 0; };
  return std::ranges::count_if(folds_, positive, &Split::weight) >= 2 &&
         std::cmp_greater_equal(std::ranges::count_if(weights_, positive), kFewestDecisions / 2);
}

void Trials::fit(Trial& trial, size_t fold, bool every_stage, const std::stop_token& stop) const {
  const Split& split = folds_[fold];
  auto& results = trial.results[fold];
  const auto record = [&](const Member& member, const Model& model) {
    results.push_back({.predictions = predict(member, model, split.held_out, std::nullopt)});
  };
  const Member member =
      split.bench.fit(trial.candidate, every_stage ? Workbench::Observer(record) : nullptr, stop);
  if (results.empty()) record(member, *member.model);

  for (auto& result : results) {
    if (stop.stop_requested()) return;
    const auto series = capped(split.regrets(result.predictions));
    result.sums = {split.weight > 0 ? split.weight * split.judged.mean(series) : 0,
                   split.squared_error(result.predictions)};
    std::ranges::copy(series, trial.regrets.data() + split.start);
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
  if (can_judge_regret()) {
    progress_.best_regret = std::min(progress_.best_regret, choose({{&trial}})[0].score);
  }
}

std::vector<Trial> Trials::run(std::span<const Candidate> candidates, bool every_stage,
                               double share, const std::stop_token& stop) {
  std::vector<Trial> trials;
  for (const auto& candidate : candidates) {
    trials.push_back({candidate, std::vector<std::vector<Trial::Result>>(folds_.size()), weights_});
  }
  std::vector<size_t> finished(trials.size());
  std::mutex mutex;
  const size_t jobs = trials.size() * folds_.size();
  run_jobs(jobs, [&](size_t job) {
    const size_t c = job / folds_.size();
    const auto started = std::chrono::steady_clock::now();
    if (!stop.stop_requested()) {
      fit(trials[c], job % folds_.size(), every_stage && options_.stages, stop);
    }
    if (stop.stop_requested()) return;

    const std::scoped_lock lock(mutex);
    trials[c].seconds +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    if (++finished[c] == folds_.size()) finish(trials[c]);
    progress_.done += share / static_cast<double>(jobs);
    if (options_.progress) options_.progress(progress_);
  });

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

std::vector<double> Trials::regrets(const Rule& rule) const {
  std::vector<double> series(weights_.size());
  run_jobs(folds_.size(), [&](size_t k) {
    const auto picks = choose(rule, k);
    Matrix<double> mean(folds_[k].validation.rows(), folds_[k].validation.targets());
    for (const Pick& pick : picks) mean += pick.trial->results[k][pick.stage].predictions;
    for (double& value : mean) value /= static_cast<double>(picks.size());
    std::ranges::copy(folds_[k].regrets(mean), series.data() + folds_[k].start);
  });
  return series;
}

std::vector<double> Trials::judge_usual_values() const {
  std::vector<double> series;
  for (const Split& split : folds_) {
    const Dataset& rows = split.validation;
    Matrix<double> usual(rows.rows(), rows.targets());
    add_to_rows(usual, split.bench.constant());
    const auto effects = position_effects(split.training);
    for (size_t i = 0; i < rows.decisions(); ++i) {
      for (size_t j = 0; j < std::min(effects.size(), rows.row_count(i)); ++j) {
        rows.part(usual, i)[j] += effects[j];
      }
    }
    std::ranges::copy(split.regrets(usual), std::back_inserter(series));
  }
  return series;
}

}  // namespace pllf
