#include "pllf/validation.hpp"

#include <tbb/task_arena.h>

#include <array>
#include <cmath>
#include <limits>

namespace pllf {
namespace {

// The 97.5% point of Student's t: exact for few degrees, and then Fisher's expansion.
double student(size_t degrees) {
  constexpr std::array kFew{12.706, 4.303, 3.182, 2.776};
  if (degrees <= kFew.size()) return kFew.at(degrees - 1);
  const auto n = static_cast<double>(degrees);
  return 1.959964 + (2.372271 + (2.822499 + 2.555850 / n) / n) / n;
}

// From `runs` runs of adjacent values, which are taken to be independent of each other.
Estimate mean_by_runs(std::span<const double> values, std::span<const double> weights,
                      size_t runs) {
  std::vector<size_t> kept;
  const auto weight = [&](size_t i) { return weights.empty() ? 1 : weights[i]; };
  double sum = 0;
  double total = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i]) || weight(i) == 0) continue;
    kept.push_back(i);
    sum += weight(i) * values[i];
    total += weight(i);
  }
  const double mean = sum / total;
  runs = std::min(runs, kept.size());
  constexpr double kUnknown = std::numeric_limits<double>::infinity();
  if (runs < 2) return {mean, kUnknown, -kUnknown, kUnknown};

  std::vector<double> pulls(runs);
  for (size_t k = 0; k < kept.size(); ++k) {
    pulls[k * runs / kept.size()] += weight(kept[k]) * (values[kept[k]] - mean) / total;
  }
  double variance = 0;
  for (const double pull : pulls) variance += pull * pull;
  const double error =
      std::sqrt(variance * static_cast<double>(runs) / static_cast<double>(runs - 1));
  return {mean, error, mean - student(runs - 1) * error, mean + student(runs - 1) * error};
}

}  // namespace

std::vector<Fold> contiguous_folds(size_t decisions, size_t count) {
  require(count >= 2 && count <= decisions, "cannot make ", count, " folds of ", decisions,
          " decisions");
  std::vector<Fold> folds(count);
  for (size_t k = 0; k < count; ++k) {
    for (size_t i = 0; i < decisions; ++i) {
      (i * count / decisions == k ? folds[k].validation : folds[k].training).push_back(i);
    }
  }
  return folds;
}

std::vector<Fold> forward_folds(std::span<const double> times, size_t gap, size_t count) {
  std::vector<size_t> starts;  // The first decision of each distinct time.
  for (size_t i = 0; i < times.size(); ++i) {
    require(i == 0 || times[i] >= times[i - 1], "the decisions' times must not decrease");
    if (i == 0 || times[i] > times[i - 1]) starts.push_back(i);
  }
  const size_t steps = starts.size();
  starts.push_back(times.size());
  const size_t first = steps / 3;
  require(count >= 2 && first > 0 && count <= steps - first, "forward validation cannot make ",
          count, " folds of ", steps, " distinct times");
  require(gap < first, "a gap of ", gap, " leaves nothing to fit on: only ", first, " of the ",
          steps, " distinct times come before the first fold");
  std::vector<Fold> folds;
  const auto step = [&](size_t k) { return first + k * (steps - first) / count; };
  for (size_t k = 0; k < count; ++k) {
    folds.push_back(
        {index_range(0, starts[step(k) - gap]), index_range(starts[step(k)], starts[step(k + 1)])});
  }
  return folds;
}

Estimate independent_mean(std::span<const double> values) {
  return mean_by_runs(values, {}, values.size());
}

Estimate series_mean(std::span<const double> values, std::span<const double> weights) {
  return mean_by_runs(values, weights, 20);
}

Comparison compare(std::span<const double> ours, std::span<const double> baseline,
                   std::span<const double> weights) {
  require(ours.size() == baseline.size(), "cannot pair ", ours.size(), " regrets with ",
          baseline.size());
  std::vector<double> gains(ours.size());
  std::ranges::transform(baseline, ours, gains.begin(), std::minus());
  return {series_mean(baseline, weights).mean, series_mean(gains, weights)};
}

void with_threads(int threads, const std::function<void()>& work) {
  require(threads >= 0, "the number of threads must be 0 or more, not ", threads);
  const int available = tbb::this_task_arena::max_concurrency();
  if (threads == 0 || threads >= available) {
    work();
  } else {
    tbb::task_arena(threads).execute(work);
  }
}

}  // namespace pllf
