#include "validation/evidence.hpp"

#include <cmath>
#include <numeric>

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

}  // namespace

Evidence::Evidence(const HeldOut& rows, const Predicted& forecast)
    : rows_(rows), forecast_(forecast) {
  if (!rows.problem().linear() || !rows.by_regret()) return;
  struct Place {
    double size;
    size_t decision;
  };
  const Dataset& data = rows.data();
  std::vector<double> own;
  const auto surprise = [&](size_t i) -> const std::vector<double>& {
    own.resize(data.part(data.labels, i).size());
    std::ranges::transform(data.part(data.labels, i), data.part(forecast.values, i), own.begin(),
                           std::minus());
    return own;
  };
  std::vector<Place> places;
  for (size_t i = 0; i < data.decisions(); ++i) {
    if (rows.weights()[i] > 0) places.push_back({size_of(surprise(i)), i});
  }
  // They are rare, and many times what one decision in ten meets. Ordinary noise has none.
  constexpr double kRare = 5;
  const size_t count = std::min(places.size() / 50, size_t{64});
  std::ranges::stable_sort(places, std::greater(), &Place::size);
  for (const auto& [size, i] : std::span(places).first(count)) {
    if (size <= kRare * kRare * places[places.size() / 10].size) break;
    const auto expected = data.part(forecast.values, i);
    surprises_.push_back({surprise(i), {expected.begin(), expected.end()}});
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

double Evidence::least_error(const Predicted& ours, const Predicted& baseline,
                             std::span<const double> weights) const {
  if (surprises_.empty()) return 0;
  const Dataset& data = rows_.data();
  const Decisions first = decide(rows_.problem(), data, ours.values);
  const Decisions second = decide(rows_.problem(), data, baseline.values);
  double variance = 0;
  double fourth_powers = 0;
  for (size_t i = 0; i < data.decisions(); ++i) {
    if (std::ranges::equal(first[i], second[i])) continue;
    for (const auto& surprise : surprises_) {
      const double effect = surprise.effect(data.part(forecast_.values, i), first[i], second[i]);
      const double square = std::pow(weights[i] * effect, 2);
      variance += chance_ * square;
      fourth_powers += chance_ * square * square;
    }
  }
  // Where many were due and none came, they do not fall alike, and about three may have been
  // dodged.
  const double due = fourth_powers > 0 ? variance * variance / fourth_powers : 0;
  return std::sqrt(variance * 3 / (3 + due)) / std::reduce(weights.begin(), weights.end());
}

Comparison Evidence::paired(const Predicted& ours, const Predicted& baseline,
                            std::span<const double> weights) const {
  Comparison result = compare(ours.scores, baseline.scores, weights, rows_.data().dates);
  Estimate& gain = result.gain;
  if (const double least = least_error(ours, baseline, weights); least > gain.error) {
    const double reach = std::max(gain.high - gain.mean, 1.96 * least);
    gain = {gain.mean, least, gain.mean - reach, gain.mean + reach};
  }
  return result;
}

Estimate Evidence::gain(const Predicted& ours, const Predicted& baseline) const {
  return paired(ours, baseline, rows_.weights()).gain;
}

Comparison Evidence::reported(const Predicted& ours, const Predicted& baseline) const {
  // The folds train each other's models, so their luck is not quite independent, and those models
  // have fewer rows than the last one. With these factors the intervals cover the truth nine times
  // in ten or more on generated tables.
  constexpr double kDownwards = 1.1;
  constexpr double kUpwards = 1.3;
  Comparison result = paired(ours, baseline, rows_.paid_weights());
  Estimate& gain = result.gain;
  gain.low = gain.mean - kDownwards * (gain.mean - gain.low);
  gain.high = gain.mean + kUpwards * (gain.high - gain.mean);
  return result;
}

}  // namespace pllf
