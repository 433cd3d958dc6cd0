#include "validation/prepared_folds.hpp"

#include <bit>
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

// A category's code is only as good as its rows are many, so a sample had better keep some
// categories whole than a few rows of each. This is the feature with the most, if a sample would
// have enough.
std::optional<size_t> category_to_sample_by(const Dataset& data, double share) {
  constexpr double kEnoughCategories = 1000;
  std::optional<size_t> best;
  double most = kEnoughCategories / share;
  for (const size_t j : data.grouped() ? std::vector<size_t>() : data.roles.categories) {
    for (size_t row = 0; row < data.rows(); ++row) {
      if (!(data.features.values()(row, j) > most)) continue;
      most = data.features.values()(row, j);
      best = j;
    }
  }
  return best;
}

// The decisions to search on. Past some size more of them change no choice, and cost time and
// memory.
std::vector<size_t> sample_of(const Dataset& data, const std::vector<Fold>& folds,
                              const TuneOptions& options) {
  constexpr double kCellsPerRow = 50;
  constexpr size_t kCellsPerTarget = 5;  // Each candidate keeps predictions of it.
  constexpr double kEnoughPerFold = 1000;
  const auto width = static_cast<double>(data.features.cols() + kCellsPerTarget * data.targets());
  double share = static_cast<double>(options.most_rows) * std::min(1.0, kCellsPerRow / width) /
                 static_cast<double>(data.rows());
  for (const Fold& fold : folds) {
    if (share >= 1) break;
    const auto scored =
        std::ranges::count_if(fold.validation, [&](size_t i) { return data.scorable(i); });
    share = std::max(share, kEnoughPerFold / std::max(1.0, static_cast<double>(scored)));
  }
  if (share >= 1) return index_range(0, data.decisions());
  const auto category = category_to_sample_by(data, share);
  std::vector<size_t> kept;
  Random random(options.seed, 1);
  for (size_t i = 0; i < data.decisions(); ++i) {
    const float value = category ? data.features.values()(i, *category) : -1;
    const double draw = value >= 0
                            ? Random(options.seed, std::bit_cast<std::uint32_t>(value)).uniform()
                            : random.uniform();
    if (draw < share) kept.push_back(i);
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

bool can_judge_regret(const Dataset& data, const NestedPlan& plan) {
  size_t folds = 0;
  size_t decisions = 0;
  for (const auto& part : plan.viewpoints.back().chosen_on) {
    const size_t own =
        std::ranges::count_if(part.decisions, [&](size_t i) { return data.scorable(i); });
    folds += own > 0 ? 1 : 0;
    decisions += own;
  }
  return folds >= 2 && decisions >= kFewestDecisions / 2;
}

}  // namespace

PreparedFolds::Split::Split(const PreparedFolds& folds, size_t number)
    : training(folds.hindsight().data().select(folds.plan().splits.at(number).training)),
      validation(folds.hindsight().data().select(folds.plan().splits[number].validation)),
      fitted(folds.hindsight(), training, folds.plan().splits[number].training),
      judged(folds.held_out(folds.plan().splits[number].validation)),
      fitter(training, folds.hindsight().problem(),
             {.pilots = folds.pilots_,
              .seed = Random(folds.seed_, number).bits(),
              .averaged = folds.plan().averaged,
              .hindsight = &fitted}),
      features(fitter.derived(), validation) {}

PreparedFolds::PreparedFolds(const Dataset& data, const Problem& problem,
                             const TuneOptions& options)
    : pilots_(options.pilots), seed_(options.seed), stages_(options.stages) {
  auto folds = options.folds.empty() ? contiguous_folds(data) : options.folds;
  check_folds(folds, data.decisions());
  outliers_ = outlying_decisions(data);
  for (Fold& fold : folds) fold.training = without(std::move(fold.training), outliers_);
  positions_ = sample_of(data, folds, options);
  sampled_outliers_ = among(positions_, outliers_);
  const bool sampled = positions_.size() < data.decisions();
  if (sampled) {
    sample_ = data.select(positions_);
    for (Fold& fold : folds) {
      fold = {among(positions_, fold.training), among(positions_, fold.validation)};
    }
  }
  const Dataset& used = sampled ? sample_ : data;
  hindsight_.emplace(problem, used);
  plan_.emplace(used, std::move(folds),
                [&](auto decisions) { return teaches_every_target(used, decisions); });
  by_regret_ = can_judge_regret(used, *plan_);
  const Dataset some = used.select_labels(plan_->splits[0].training);
  centres_ = SquaredError(some).constant();
}

JobResult PreparedFolds::run(const Job& job, const std::stop_token& stop) const {
  if (stop.stop_requested()) return {};
  const auto started = std::chrono::steady_clock::now();
  const Split& split =
      splits_.get(job.split, [&] { return std::make_unique<Split>(*this, job.split); });
  std::vector<Matrix<double>> stages;
  const auto record = [&](const Member& member, const Model& model) {
    stages.push_back(predict(member, model, split.features, std::nullopt));
  };
  if (job.candidate.learner->name() == pilots_.levels->name()) {
    // These serve as a baseline even where no model of the features could express them.
    stages.push_back(split.fitter.levels().predict(split.validation));
  } else {
    const Member member = split.fitter.fit(
        job.candidate, stages_ ? CandidateFitter::Observer(record) : nullptr, stop);
    if (stages.empty()) record(member, *member.model);
  }
  if (stop.stop_requested()) return {};

  JobResult result{.scores = {0}};
  for (const auto& series : split.judged->scores(stages)) {
    result.scores.insert(result.scores.end(), series.begin(), series.end());
  }
  result.predictions.resize(stages.size() * stages[0].size());
  for (auto to = result.predictions.begin(); const auto& stage : stages) {
    for (size_t row = 0; row < stage.rows(); ++row) {
      to = std::ranges::transform(stage.row(row), centres_, to, [](double value, double centre) {
             return static_cast<float>(std::clamp(value - centre, -1e38, 1e38));
           }).out;
    }
  }
  result.scores[0] =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  return result;
}

void PreparedFolds::release(size_t split) const {
  if (const Split* prepared = splits_.find(split)) {
    prepared->fitter.release();
    prepared->features.release();
  }
}

FoldWorker::FoldWorker(const Dataset& data, const Problem& problem, const TuneOptions& options)
    : folds_(std::make_shared<PreparedFolds>(data, problem, options)) {}

JobResult FoldWorker::run(const Job& job) const { return folds_->run(job, {}); }

}  // namespace pllf
