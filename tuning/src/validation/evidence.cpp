#include "validation/evidence.hpp"

#include <cmath>
#include <numeric>

#include "jobs/parallel.hpp"
#include "model/quantile.hpp"

namespace pllf {
namespace {

// The size of a surprise, less what its items share, since most decisions cannot see that.
double size_of(std::span<const double> surprise) {
  const auto count = static_cast<double>(surprise.size());
  const double sum = std::reduce(surprise.begin(), surprise.end());
  const double squares =
      std::inner_product(surprise.begin(), surprise.end(), surprise.begin(), 0.0);
  return count > 1 ? squares - sum * sum / count : squares;
}

// A regret below this is 0. Otherwise one perfect model would seem to beat another by 100%.
double rounding_error(const Dataset& rows) {
  std::vector<double> sizes{0};
  for (size_t i = 0; i < rows.labels.size(); i += rows.labels.size() / 1000 + 1) {
    if (!std::isnan(rows.labels[i])) sizes.push_back(std::abs(rows.labels[i]));
  }
  return 1e-11 * quantile(sizes, 0.5) + 1e-20;
}

}  // namespace

OutOfFold::OutOfFold(const PreparedFolds& folds, std::vector<Matrix<double>> predicted)
    : predictions(std::move(predicted)), regrets(folds.weights().size()) {
  run_jobs(folds.size(), [&](size_t k) {
    const double least = rounding_error(folds[k].validation);
    std::ranges::transform(folds[k].regrets({&predictions[k], 1})[0], &regrets[folds[k].start],
                           [&](double regret) { return std::abs(regret) < least ? 0 : regret; });
  });
  const Problem& problem = folds.hindsight().problem();
  for (size_t k = 0; k < folds.size() && problem.linear(); ++k) {
    decisions.push_back(decide(problem, folds[k].validation, predictions[k]));
  }
}

Evidence::Evidence(const PreparedFolds& folds, const OutOfFold& forecast)
    : folds_(folds), forecast_(forecast) {
  struct Place {
    double size;
    size_t fold, decision;
  };
  std::vector<double> own;
  const auto surprise = [&](size_t k, size_t i) -> const std::vector<double>& {
    const Dataset& rows = folds[k].validation;
    own.resize(rows.part(rows.labels, i).size());
    std::ranges::transform(rows.part(rows.labels, i), rows.part(forecast.predictions[k], i),
                           own.begin(), std::minus());
    return own;
  };
  std::vector<Place> places;
  for (size_t k = 0; k < folds.size(); ++k) {
    for (size_t i = 0; i < folds[k].validation.decisions(); ++i) {
      if (folds[k].validation.scorable(i)) places.push_back({size_of(surprise(k, i)), k, i});
    }
  }
  // They are rare, and many times what one decision in ten meets. Ordinary noise has none.
  constexpr double kRare = 5;
  const size_t count = std::min(places.size() / 50, size_t{64});
  std::ranges::stable_sort(places, std::greater(), &Place::size);
  for (const auto& [size, k, i] : std::span(places).first(count)) {
    if (size <= kRare * kRare * places[places.size() / 10].size) break;
    const auto expected = folds[k].validation.part(forecast.predictions[k], i);
    surprises_.push_back({surprise(k, i), {expected.begin(), expected.end()}});
  }
  chance_ = 1 / static_cast<double>(places.size());
}

// Whether it would add to another decision's values or multiply them is not known, so the milder
// counts. A jam that doubles every time, say, hardly matters between two routes that are alike.
double Evidence::Surprise::effect(std::span<const double> values, std::span<const double> a,
                                  std::span<const double> b) const {
  double added = 0;
  double multiplied = 0;
  for (size_t j = 0; j < std::min(values.size(), excess.size()); ++j) {
    const double change = (a[j] - b[j]) * excess[j];
    added += change;
    multiplied += values[j] * expected[j] > 0 ? change * values[j] / expected[j] : change;
  }
  return std::min(std::abs(added), std::abs(multiplied));
}

Comparison Evidence::paired(const OutOfFold& ours, const OutOfFold& baseline,
                            std::span<const double> weights) const {
  double variance = 0;
  double fourth_powers = 0;
  for (size_t k = 0; k < ours.decisions.size(); ++k) {
    const Dataset& rows = folds_[k].validation;
    for (size_t i = 0; i < rows.decisions(); ++i) {
      const auto a = ours.decisions[k][i];
      const auto b = baseline.decisions[k][i];
      if (std::ranges::equal(a, b)) continue;
      for (const auto& surprise : surprises_) {
        const double effect = surprise.effect(rows.part(forecast_.predictions[k], i), a, b);
        const double square = std::pow(weights[folds_[k].start + i] * effect, 2);
        variance += chance_ * square;
        fourth_powers += chance_ * square * square;
      }
    }
  }
  // Where many were due and none came, they do not fall alike, and about three may have been
  // dodged.
  const double due = fourth_powers > 0 ? variance * variance / fourth_powers : 0;
  variance *= 3 / (3 + due);
  Comparison result = compare(ours.regrets, baseline.regrets, weights, folds_.dates());
  Estimate& gain = result.gain;
  const double least = std::sqrt(variance) / std::reduce(weights.begin(), weights.end());
  if (least > gain.error) {
    const double reach = std::max(gain.high - gain.mean, 1.96 * least);
    gain = {gain.mean, least, gain.mean - reach, gain.mean + reach};
  }
  return result;
}

Estimate Evidence::gain(const OutOfFold& ours, const OutOfFold& baseline) const {
  return paired(ours, baseline, folds_.weights()).gain;
}

bool Evidence::beats(const OutOfFold& ours, const OutOfFold& baseline) const {
  const Estimate lead = gain(ours, baseline);
  return lead.mean > lead.error;
}

Comparison Evidence::reported(const OutOfFold& ours, const OutOfFold& baseline) const {
  return paired(ours, baseline, folds_.paid_weights());
}

}  // namespace pllf
