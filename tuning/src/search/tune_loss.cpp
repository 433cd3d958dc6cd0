#include "pllf/tune_loss.hpp"

#include <cmath>
#include <numbers>

#include "model/candidate_fitter.hpp"
#include "pllf/shape_search.hpp"

namespace pllf {
namespace {

// Per target, the mean under and over costs where the problem has them.
std::vector<MissCosts> usual_costs(const Problem& problem, const Dataset& data) {
  std::vector<MissCosts> usual(data.targets(), {1, 1});
  if (!has_miss_costs(problem, data)) return usual;
  const Dataset costed = with_miss_costs(data, problem);
  const auto under = data.means([&](size_t i) { return costed.under[i]; });
  const auto over = data.means([&](size_t i) { return costed.over[i]; });
  for (size_t t = 0; t < usual.size(); ++t) usual[t] = {under[t], over[t]};
  return usual;
}

}  // namespace

std::vector<Loss> tune_loss(const Hindsight& hindsight, const Trainer& train,
                            std::vector<Fold> folds) {
  const Dataset& data = hindsight.data();
  if (folds.empty()) folds = contiguous_folds(data);
  check_folds(folds, data.decisions());
  std::vector<size_t> held_out;
  for (const Fold& fold : folds) {
    held_out.insert(held_out.end(), fold.validation.begin(), fold.validation.end());
  }
  const Dataset judged = data.select_labels(held_out);
  const Hindsight judge(hindsight, judged, held_out);

  const auto out_of_fold = [&](const std::vector<Loss>& losses) {
    std::vector<double> all;
    for (const Fold& fold : folds) {
      const auto part = train(losses, fold);
      const size_t rows = data.rows_of(fold.validation).size();
      require(part.rows() == rows && part.cols() == data.targets(),
              "the training function predicted ", part.rows(), " x ", part.cols(), " values for ",
              rows, " x ", data.targets(), " labels");
      require(std::ranges::all_of(part, [](double p) { return std::isfinite(p); }),
              "the training function predicted a number that is not finite");
      all.insert(all.end(), part.begin(), part.end());
    }
    return Matrix<double>(judged.rows(), judged.targets(), std::move(all));
  };

  const auto costs = usual_costs(hindsight.problem(), data);
  std::vector<Loss> plain;
  for (const auto& [under, over] : costs) plain.push_back(Loss::under_over(under, over));
  const auto first = out_of_fold(plain);
  const auto spreads =
      robust_spreads(judged, [&](size_t i) { return judged.labels[i] - first[i]; });
  const auto losses_of = [&](SlopeShape shape) {
    std::vector<Loss> losses;
    for (size_t t = 0; t < costs.size(); ++t) {
      losses.push_back(shape.loss(spreads[t]).weighted(costs[t].under, costs[t].over));
    }
    return losses;
  };

  std::vector<std::vector<double>> regrets;
  for (const SlopeShape shape : shape_design()) {
    regrets.push_back(judge.regrets(out_of_fold(losses_of(shape))));
  }
  require(!std::isnan(judge.mean(regrets[0])), "no validation decision has all its labels");
  return losses_of(best_shape(regrets, judged.decision_weights()));
}

}  // namespace pllf
