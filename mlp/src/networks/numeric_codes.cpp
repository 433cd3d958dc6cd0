#include "networks/numeric_codes.hpp"

#include <cmath>
#include <numeric>

#include "pllf/descent_steps.hpp"
#include "pllf/random.hpp"

namespace pllf::nn {
namespace {

constexpr size_t kSampleRows = 1024;
constexpr float kReach = 4;  // In deviations.

struct Ramp {
  float centre, factor, reach, gap;
};

Ramp between(double low, double high, double reach) {
  return {static_cast<float>((low + high) / 2),
          static_cast<float>(std::min(2 * reach / (high - low), 1e37)), static_cast<float>(reach),
          0};
}

// `sorted` has the least and the greatest value, and a sample of the others.
std::vector<Ramp> ramps_of(const std::vector<double>& sorted, size_t pieces) {
  const double least = sorted.front();
  const double most = sorted.back();
  if (least == most) return {};
  if (std::ranges::all_of(sorted, [&](double x) { return x == least || x == most; })) {
    // An indicator is 0 on most rows, so that a rare one learns from its own rows alone.
    auto ramp = between(least, most, 0.5);
    ramp.centre = static_cast<float>(sorted[sorted.size() / 2]);
    ramp.reach = 1;
    return {ramp};
  }
  const auto at = [&](double level) {
    return sorted[static_cast<size_t>(level * static_cast<double>(sorted.size() - 1))];
  };
  const double middle = at(0.5);
  const double spread = (at(0.97) > at(0.03) ? at(0.97) - at(0.03) : most - least) / 3.8;
  std::vector ramps{between(middle - kReach * spread, middle + kReach * spread, kReach)};
  double low = at(0.005);
  for (size_t k = 1; k <= pieces; ++k) {
    const double high = at(0.005 + 0.99 * static_cast<double>(k) / static_cast<double>(pieces));
    if (high > low) ramps.push_back(between(low, high, 0.5));
    low = high;
  }
  return ramps;
}

}  // namespace

NumericCodes NumericCodes::fit(const Features& features, size_t pieces) {
  const auto& x = features.values();
  std::vector least(x.cols(), std::numeric_limits<float>::infinity());
  std::vector most(x.cols(), -std::numeric_limits<float>::infinity());
  std::vector<int> gaps(x.cols());
  for (size_t i = 0; i < x.rows(); ++i) {
    for (size_t j = 0; j < x.cols(); ++j) {
      const float value = x(i, j);
      least[j] = value < least[j] ? value : least[j];
      most[j] = value > most[j] ? value : most[j];
      gaps[j] |= static_cast<int>(std::isnan(value));
    }
  }
  std::vector<size_t> rows(std::min(x.rows(), kSampleRows));
  Random random(0);
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i] = x.rows() > kSampleRows ? random.below(x.rows()) : i;
  }

  dense::Ramps all{.counts = std::vector<size_t>(x.cols())};
  for (size_t j = 0; j < x.cols(); ++j) {
    if (least[j] > most[j]) continue;
    std::vector<double> values{least[j], most[j]};
    for (const size_t i : rows) {
      if (!std::isnan(x(i, j))) values.push_back(x(i, j));
    }
    std::ranges::sort(values);
    auto own = ramps_of(values, pieces);
    if (gaps[j] != 0) own.push_back({0, 1, 0, 1});
    all.counts[j] = own.size();
    for (const Ramp& ramp : own) {
      all.centre.push_back(ramp.centre);
      all.factor.push_back(ramp.factor);
      all.reach.push_back(ramp.reach);
      all.gap.push_back(ramp.gap);
    }
  }
  return {all};
}

dense::Block<const float> NumericCodes::write(const Features& given, std::span<const size_t> rows,
                                              dense::Panel<float>& inputs) const {
  const auto all = inputs.resize(rows.size(), size() + dense::kOverrun);
  dense::apply(ramps, block(given.values()), rows, all);
  for (size_t i = 0; i < rows.size(); ++i) all.row(i)[size()] = 1;
  return all.columns(0, size() + 1);
}

}  // namespace pllf::nn
