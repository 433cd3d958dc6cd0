#include "search/judge.hpp"

#include <cmath>

#include "model/quantile.hpp"
#include "search/least_squares_mix.hpp"

namespace pllf {
namespace {

// A lighter member would cost a fit and change little.
constexpr double kLeastWeight = 0.02;

void normalise(Blend& blend) {
  double total = 0;
  for (const Pick& pick : blend) total += pick.weight;
  for (Pick& pick : blend) pick.weight /= total;
}

std::vector<float> average(const Blend& blend, std::vector<float> Outcome::* decisions) {
  std::vector<float> mean((blend[0].outcome->*decisions).size());
  for (const auto& [outcome, weight] : blend) {
    for (size_t i = 0; i < mean.size(); ++i) {
      mean[i] += static_cast<float>(weight) * (outcome->*decisions)[i];
    }
  }
  return mean;
}

Blend heaviest(Blend picks, size_t most) {
  std::ranges::stable_sort(picks, std::greater(), &Pick::weight);
  picks.resize(std::min(picks.size(), most));
  normalise(picks);
  while (picks.size() > 1 && picks.back().weight < kLeastWeight) picks.pop_back();
  normalise(picks);
  return picks;
}

}  // namespace

std::vector<double> Judge::lags(const Contest& contest) const {
  std::vector<double> scores;
  for (const Outcome* one : contest) scores.push_back(one->mean);
  if (std::ranges::count_if(rows_->weights(), [](double weight) { return weight > 0; }) < 2) {
    return std::vector<double>(contest.size());
  }
  const auto best_of = [](const Contest& some) {
    return std::ranges::min(some, {}, &Outcome::mean);
  };
  Contest safe;
  std::ranges::copy_if(contest, std::back_inserter(safe),
                       [](const Outcome* one) { return one->candidate.consistent(); });
  if (!safe.empty() && safe.size() < contest.size()) {
    const Predicted plain = predicted(*best_of(safe));
    const Evidence evidence(*rows_, plain);
    for (size_t k = 0; k < contest.size(); ++k) {
      if (contest[k]->candidate.consistent()) continue;
      scores[k] += std::min(evidence.gain(predicted(*contest[k]), plain).error,
                            std::abs(best_of(safe)->mean));
    }
  }

  const auto best = static_cast<size_t>(std::ranges::min_element(scores) - scores.begin());
  std::vector<double> errors;
  for (const Outcome* one : contest) {
    const double error =
        compare(one->scores, contest[best]->scores, rows_->weights(), rows_->data().dates)
            .gain.error;
    errors.push_back(
        std::clamp(error, std::numeric_limits<double>::min(), std::numeric_limits<double>::max()));
  }
  // No error counts as more than is usual among them, or a wild candidate would never seem far
  // behind.
  auto others = errors;
  if (others.size() > 1) others.erase(others.begin() + static_cast<std::ptrdiff_t>(best));
  const double usual = quantile(others, 0.5);
  const double least = scores[best];
  for (size_t k = 0; k < scores.size(); ++k) {
    scores[k] = (scores[k] - least) / std::min(errors[k], usual);
  }
  return scores;
}

Blend Judge::blend(const Contest& contest, size_t most) const {
  const auto behind = lags(contest);
  const auto learner = [](const Outcome* one) { return one->candidate.learner->name(); };
  Blend picks;
  for (size_t k = 0; k < contest.size(); ++k) {
    const auto alike = most > 1 ? std::ranges::count(contest, learner(contest[k]), learner) : 1;
    picks.push_back({contest[k], std::exp(-behind[k]) / static_cast<double>(alike)});
  }
  Blend by_regret = heaviest(picks, most);
  if (most == 1 || contest.size() == 1 || !rows_->problem().linear()) return by_regret;

  std::vector<std::span<const float>> predictions;
  for (const Outcome* one : contest) predictions.emplace_back(one->chosen_on);
  const auto mix = least_squares_mix(*rows_, trials_->centres(), predictions);
  normalise(picks);
  for (size_t k = 0; k < picks.size(); ++k) picks[k].weight += mix[k];
  Blend halfway = heaviest(picks, most);
  const Estimate loss = gain(by_regret, Predicted(*rows_, predict(halfway, &Outcome::chosen_on)));
  return loss.mean > loss.error ? by_regret : halfway;
}

Estimate Judge::gain(const Blend& ours, const Predicted& baseline) const {
  const Predicted blended(*rows_, predict(ours, &Outcome::chosen_on));
  return Evidence(*rows_, blended).gain(blended, baseline);
}

bool Judge::predicts_far_better(const Blend& ours, const Outcome& baseline) const {
  if (!rows_->problem().linear() || rows_->sample().empty()) return false;
  const auto squares = [&](std::span<const float> predictions) {
    return rows_->relative_squares(predictions, trials_->centres());
  };
  const auto [theirs, gain] =
      compare(squares(average(ours, &Outcome::chosen_on)), squares(baseline.chosen_on));
  return gain.low > 0.1 * theirs.mean;
}

Matrix<double> Judge::predict(const Blend& blend, std::vector<float> Outcome::* decisions) const {
  return trials_->values(average(blend, decisions));
}

}  // namespace pllf
