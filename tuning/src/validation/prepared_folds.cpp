#include "validation/prepared_folds.hpp"

#include <chrono>
#include <cmath>
#include <utility>

#include "model/outliers.hpp"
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

// The same rows, where these decisions have no weight.
Dataset muted(Dataset data, std::span<const size_t> decisions) {
  if (!decisions.empty() && data.weights.empty()) data.weights.assign(data.rows(), 1);
  for (const size_t row : data.rows_of(decisions)) data.weights[row] = 0;
  return data;
}

// The places in `decisions` of those that are among `wanted`.
std::vector<size_t> places_of(std::span<const size_t> wanted, std::span<const size_t> decisions) {
  auto places = index_range(0, decisions.size());
  std::erase_if(places, [&](size_t k) { return std::ranges::count(wanted, decisions[k]) == 0; });
  return places;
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
    const auto scored =
        std::ranges::count_if(fold.validation, [&](size_t i) { return data.scorable(i); });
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

PreparedFolds::PreparedFold::PreparedFold(const Hindsight& whole, const Fold& fold,
                                          std::span<const size_t> outliers,
                                          const TuneOptions& options)
    : training(whole.data().select(fold.training)),
      validation(muted(whole.data().select(fold.validation), places_of(outliers, fold.validation))),
      fitted(whole, training, fold.training),
      judged(whole, validation, fold.validation),
      fitter(training, whole.problem(),
             {.pilots = options.pilots, .seed = options.seed, .hindsight = &fitted}),
      held_out(fitter.derived(), validation) {}

std::vector<std::vector<double>> PreparedFolds::PreparedFold::regrets(
    std::span<const Matrix<double>> predictions) const {
  try {
    return judged.regrets_of_each(predictions);
  } catch (const DecisionError& error) {
    fail(error.cause);  // Its number counts within the fold, and would mislead.
  }
}

double PreparedFolds::PreparedFold::squared_error(const Matrix<double>& predictions) const {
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

PreparedFolds::PreparedFolds(const Dataset& data, const Problem& problem,
                             const TuneOptions& options)
    : stages_(options.stages) {
  auto folds = options.folds.empty() ? contiguous_folds(data) : options.folds;
  check_folds(folds, data.decisions());
  outliers_ = outlying_decisions(data);
  for (Fold& fold : folds) fold.training = without(std::move(fold.training), outliers_);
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
    PreparedFold& split = splits_.emplace_back(*hindsight_, fold, among(kept, outliers_), options);
    split.start = weights_.size();
    for (size_t k = 0; k < fold.validation.size(); ++k) {
      const size_t i = fold.validation[k];
      const double complete = used.complete(i) ? 1 : 0;
      positions_.push_back(kept[i]);
      if (!used.dates.empty()) dates_.push_back(used.dates[i]);
      paid_weights_.push_back(complete * used.decision_weight(i));
      split.weight += weights_.emplace_back(complete * split.validation.decision_weight(k));
    }
  }
  require(splits_.size() >= 2,
          "a target is missing from nearly all the rows that validation would fit on; leave that "
          "target out, or give it more labels");
}

bool PreparedFolds::can_judge_regret() const {
  const auto positive = [](double weight) { return weight > 0; };
  return std::ranges::count_if(splits_, positive, &PreparedFold::weight) >= 2 &&
         std::cmp_greater_equal(std::ranges::count_if(weights_, positive), kFewestDecisions / 2);
}

JobResult PreparedFolds::run(const Job& job, const std::stop_token& stop) const {
  if (stop.stop_requested()) return {};
  const auto started = std::chrono::steady_clock::now();
  const PreparedFold& split = splits_.at(job.fold);
  std::vector<Matrix<double>> stages;
  const auto record = [&](const Member& member, const Model& model) {
    stages.push_back(predict(member, model, split.held_out, std::nullopt));
  };
  const Member member = split.fitter.fit(
      job.candidate, job.every_stage && stages_ ? CandidateFitter::Observer(record) : nullptr,
      stop);
  if (stop.stop_requested()) return {};
  if (stages.empty()) record(member, *member.model);

  const auto series = split.regrets(stages);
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

std::vector<Matrix<double>> PreparedFolds::usual_values() const {
  std::vector<Matrix<double>> values;
  for (const PreparedFold& split : splits_) {
    values.push_back(split.fitter.levels().predict(split.validation));
  }
  return values;
}

FoldWorker::FoldWorker(const Dataset& data, const Problem& problem, const TuneOptions& options)
    : folds_(std::make_shared<PreparedFolds>(data, problem, options)) {}

JobResult FoldWorker::run(const Job& job) const { return folds_->run(job, {}); }

}  // namespace pllf
