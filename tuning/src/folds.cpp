#include "folds.hpp"

#include <chrono>
#include <cmath>
#include <utility>

#include "pllf/random.hpp"

namespace pllf {
namespace {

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

// The decisions to search on. Past some size more of them change no choice, and cost time and
// memory.
std::vector<size_t> sample_of(const Dataset& data, const std::vector<Fold>& folds,
                              const TuneOptions& options) {
  constexpr double kCellsPerRow = 50;
  constexpr double kEnoughPerFold = 1000;
  const auto width = static_cast<double>(data.features.cols() + data.targets());
  double share = static_cast<double>(options.most_rows) * std::min(1.0, kCellsPerRow / width) /
                 static_cast<double>(data.rows());
  for (const Fold& fold : folds) {
    if (share >= 1) break;
    const auto scored = std::ranges::count_if(
        fold.validation, [&](size_t i) { return data.complete(i) && data.decision_weight(i) > 0; });
    share = std::max(share, kEnoughPerFold / std::max(1.0, static_cast<double>(scored)));
  }
  std::vector<size_t> kept;
  Random random(options.seed, 1);
  for (size_t i = 0; i < data.decisions(); ++i) {
    if (random.uniform() < share) kept.push_back(i);
  }
  return kept;
}

// The positions in `kept`, which is sorted, of those decisions that it has.
std::vector<size_t> among(std::span<const size_t> kept, std::span<const size_t> decisions) {
  std::vector<size_t> places;
  for (const size_t i : decisions) {
    const auto found = std::ranges::lower_bound(kept, i);
    if (found != kept.end() && *found == i) places.push_back(found - kept.begin());
  }
  return places;
}

}  // namespace

Folds::Split::Split(const Hindsight& whole, const Fold& fold, std::uint64_t seed)
    : training(whole.data().select(fold.training)),
      validation(whole.data().select(fold.validation)),
      fitted(whole, training, fold.training),
      judged(whole, validation, fold.validation),
      bench(training, whole.problem(), {.seed = seed, .hindsight = &fitted}),
      held_out(bench.expansion(), validation) {}

std::vector<std::vector<double>> Folds::Split::regrets(
    std::span<const Matrix<double>> predictions) const {
  try {
    return judged.regrets_of_each(predictions);
  } catch (const DecisionError& error) {
    fail(error.cause);  // Its number counts within the fold, and would mislead.
  }
}

double Folds::Split::squared_error(const Matrix<double>& predictions) const {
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

Folds::Folds(const Dataset& data, const Problem& problem, const TuneOptions& options)
    : stages_(options.stages) {
  auto folds = options.folds.empty() ? contiguous_folds(data) : options.folds;
  check_folds(folds, data.decisions());
  const auto kept = sample_of(data, folds, options);
  const bool sampled = kept.size() < data.decisions();
  if (sampled) {
    sample_ = data.select(kept);
    for (Fold& fold : folds) fold = {among(kept, fold.training), among(kept, fold.validation)};
  }
  const Dataset& used = sampled ? sample_ : data;
  hindsight_.emplace(problem, used);
  for (const Fold& fold : folds) {
    if (!teaches_every_target(used, fold.training)) continue;
    Split& split = splits_.emplace_back(*hindsight_, fold, options.seed);
    split.start = weights_.size();
    for (const size_t i : fold.validation) {
      positions_.push_back(kept[i]);
      split.weight += weights_.emplace_back(used.complete(i) ? used.decision_weight(i) : 0);
    }
  }
  require(splits_.size() >= 2,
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

std::vector<double> Folds::capped(std::vector<double> regrets) const {
  for (double& regret : regrets) regret = std::min(regret, cap_);
  return regrets;
}

bool Folds::can_judge_regret() const {
  const auto positive = [](double weight) { return weight > 0; };
  return std::ranges::count_if(splits_, positive, &Split::weight) >= 2 &&
         std::cmp_greater_equal(std::ranges::count_if(weights_, positive), kFewestDecisions / 2);
}

JobResult Folds::run(const Job& job, const std::stop_token& stop) const {
  if (stop.stop_requested()) return {};
  const auto started = std::chrono::steady_clock::now();
  const Split& split = splits_.at(job.fold);
  std::vector<Matrix<double>> stages;
  const auto record = [&](const Member& member, const Model& model) {
    stages.push_back(predict(member, model, split.held_out, std::nullopt));
  };
  const Member member = split.bench.fit(
      job.candidate, job.every_stage && stages_ ? Workbench::Observer(record) : nullptr, stop);
  if (stop.stop_requested()) return {};
  if (stages.empty()) record(member, *member.model);

  auto series = split.regrets(stages);
  for (auto& one : series) one = capped(std::move(one));
  JobResult result{.scores = {0}};
  result.scores.insert(result.scores.end(), series.back().begin(), series.back().end());
  if (job.every_stage) result.predictions.reserve(stages.size() * stages[0].size());
  for (size_t s = 0; s < stages.size(); ++s) {
    result.scores.push_back(split.weight > 0 ? split.weight * split.judged.mean(series[s]) : 0);
    result.scores.push_back(split.squared_error(stages[s]));
    if (job.every_stage) {
      result.predictions.insert(result.predictions.end(), stages[s].begin(), stages[s].end());
    }
  }
  result.scores[0] =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  return result;
}

std::vector<double> Folds::judge_usual_values() const {
  std::vector<double> series;
  for (const Split& split : splits_) {
    const Dataset& rows = split.validation;
    Matrix<double> usual(rows.rows(), rows.targets());
    add_to_rows(usual, split.bench.constant());
    const auto effects = position_effects(split.training);
    for (size_t i = 0; i < rows.decisions(); ++i) {
      for (size_t j = 0; j < std::min(effects.size(), rows.row_count(i)); ++j) {
        rows.part(usual, i)[j] += effects[j];
      }
    }
    std::ranges::copy(split.regrets({&usual, 1})[0], std::back_inserter(series));
  }
  return series;
}

FoldWorker::FoldWorker(const Dataset& data, const Problem& problem, const TuneOptions& options)
    : folds_(std::make_shared<Folds>(data, problem, options)) {}

JobResult FoldWorker::run(const Job& job) const { return folds_->run(job, {}); }

}  // namespace pllf
