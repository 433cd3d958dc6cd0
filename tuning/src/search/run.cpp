#include "search/run.hpp"

#include "pllf/piecewise.hpp"

namespace pllf {
namespace {

// A careful user would give each item the safety stock that the model's errors out of fold call
// for.
Matrix<double> with_safety_stock(const Run& run, const Dataset& judged) {
  Matrix<double> values = run.judge.predict(run.squared, &Outcome::judged_on);
  const HeldOut& seen = run.judge.rows();
  if (seen.sample().empty() || !has_miss_costs(seen.problem(), judged)) return values;
  Dataset errors = with_miss_costs(seen.data(), seen.problem());
  std::ranges::transform(errors.labels, run.judge.predict(run.squared, &Outcome::chosen_on),
                         errors.labels.begin(), std::minus());
  return values += Levels(PiecewiseLoss(errors, Loss::absolute())).predict(judged);
}

}  // namespace

void judge_runs(const PreparedFolds& folds, std::span<const Run> runs, TuneSummary& summary) {
  const Run& kept = runs.back();
  const HeldOut& rows = kept.judge.rows();
  const auto others = runs.first(runs.size() - 1);
  const auto out_of_fold = [&](auto predict) {
    std::vector<double> values;
    for (size_t k = 0; k < others.size(); ++k) {
      std::ranges::copy(predict(k, others[k]), std::back_inserter(values));
    }
    return Predicted(rows, {rows.data().rows(), rows.data().targets(), std::move(values)});
  };
  const auto ours = out_of_fold(
      [](size_t, const Run& run) { return run.judge.predict(run.ours, &Outcome::judged_on); });
  const Evidence evidence(rows, ours);
  summary.no_features =
      evidence.reported(ours, out_of_fold([](size_t, const Run& run) {
                          return run.judge.predict({{&run.levels.value(), 1}}, &Outcome::judged_on);
                        }));
  if (std::ranges::none_of(others, [](const Run& run) { return run.squared.empty(); })) {
    summary.squared_error = evidence.reported(
        ours, out_of_fold([&](size_t k, const Run& run) {
          const auto& judged = folds.plan().viewpoints[k].judged_on[0].decisions;
          return with_safety_stock(run, folds.hindsight().data().select_labels(judged));
        }));
  }
  summary.kept_levels = kept.kept_levels;
  summary.kept_baseline = !kept.kept_levels && std::ranges::all_of(kept.ours, [](const Pick& pick) {
    return pick.outcome->candidate.loss.kind == LossKind::squared;
  });
  summary.judged = rows.paid_weights().size() - std::ranges::count(rows.paid_weights(), 0);
  summary.regret = series_mean(ours.scores, rows.paid_weights(), rows.data().dates);
  for (const size_t i : rows.decisions()) summary.positions.push_back(folds.position(i));
  summary.regrets = ours.scores;
}

}  // namespace pllf
