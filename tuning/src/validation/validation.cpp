#include "pllf/validation.hpp"

#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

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
                      std::span<const double> dates, size_t runs) {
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
  std::vector<double> pulls;
  for (size_t k = 0, run = 0; k < kept.size(); ++k) {
    const size_t due = k * runs / kept.size();
    if (k == 0 || (due > run && (dates.empty() || dates[kept[k]] != dates[kept[k - 1]]))) {
      pulls.push_back(0);
      run = due;
    }
    pulls.back() += weight(kept[k]) * (values[kept[k]] - mean) / total;
  }
  runs = pulls.size();
  constexpr double kUnknown = std::numeric_limits<double>::infinity();
  if (runs < 2) return {mean, kUnknown, -kUnknown, kUnknown};

  double variance = 0;
  for (const double pull : pulls) variance += pull * pull;
  const double error =
      std::sqrt(variance * static_cast<double>(runs) / static_cast<double>(runs - 1));
  return {mean, error, mean - student(runs - 1) * error, mean + student(runs - 1) * error};
}

// The weighted decisions that are complete or, if those are few, that have any label.
std::vector<size_t> scorable(const Dataset& data) {
  auto labelled = index_range(0, data.decisions());
  std::erase_if(labelled, [&](size_t i) { return !data.labelled(i); });
  auto complete = labelled;
  std::erase_if(complete, [&](size_t i) { return !data.complete(i); });
  require(labelled.size() >= kFewestDecisions, "there are ", labelled.size(),
          labelled.size() < data.decisions() ? " labelled" : "",
          " decisions, but tuning needs at least ", kFewestDecisions);
  return complete.size() >= kFewestDecisions ? complete : labelled;
}

// In a table that is sorted by a category of many, how far each row is through its category's run.
std::vector<double> places_in_runs(const Dataset& data) {
  const auto& x = data.features.values();
  for (const size_t j : data.grouped() ? std::vector<size_t>() : data.roles.categories) {
    std::vector<double> places;
    std::set<float> seen;
    size_t runs = 0;
    for (size_t first = 0, last = 0; first < x.rows(); first = last, ++runs) {
      for (last = first + 1; last < x.rows() && x(last, j) == x(first, j);) ++last;
      if (!std::isnan(x(first, j))) seen.insert(x(first, j));
      for (size_t k = 0; k < last - first; ++k) {
        places.push_back((static_cast<double>(k) + 0.5) / static_cast<double>(last - first));
      }
    }
    if (4 * runs <= 5 * seen.size() && 2 * runs <= x.rows()) return places;
  }
  return {};
}

}  // namespace

void check_folds(const std::vector<Fold>& folds, size_t decisions) {
  require(folds.size() >= 2, "the search needs at least two folds");
  std::vector<size_t> judged_in(decisions, folds.size());
  for (size_t k = 0; k < folds.size(); ++k) {
    require(folds[k].training.size() >= 2 && !folds[k].validation.empty(), "fold ", k,
            " needs two decisions to fit on and one to judge by");
    for (const size_t i : folds[k].validation) {
      require(i < decisions, "fold ", k, ": there is no decision ", i, " among ", decisions);
      require(judged_in[i] == folds.size(), "decision ", i, " is validated twice");
      judged_in[i] = k;
    }
    for (const size_t i : folds[k].training) {
      require(i < decisions, "fold ", k, ": there is no decision ", i, " among ", decisions);
      require(judged_in[i] != k, "fold ", k, " both fits on and judges by decision ", i);
    }
  }
}

std::vector<size_t> in_date_order(const Dataset& data) {
  auto order = index_range(0, data.decisions());
  const auto times = data.dates.empty() ? places_in_runs(data) : data.dates;
  if (!times.empty()) std::ranges::stable_sort(order, {}, [&](size_t i) { return times[i]; });
  return order;
}

std::vector<std::vector<size_t>> cut_between_dates(const Dataset& data,
                                                   std::span<const size_t> order,
                                                   std::span<const size_t> places) {
  std::vector<std::vector<size_t>> runs;
  auto start = order.begin();
  for (const size_t place : places) {
    auto cut = order.begin() + static_cast<std::ptrdiff_t>(place);
    if (!data.dates.empty()) {
      const auto same = std::ranges::equal_range(order, data.dates[*cut], {},
                                                 [&](size_t i) { return data.dates[i]; });
      const bool before = cut - same.begin() <= same.end() - cut && same.begin() > start;
      cut = before || same.end() == order.end() ? same.begin() : same.end();
    }
    if (cut > start) runs.emplace_back(std::exchange(start, cut), cut);
  }
  runs.emplace_back(start, order.end());
  return runs;
}

std::vector<Fold> contiguous_folds(const Dataset& data, size_t count) {
  data.validate();
  const auto order = in_date_order(data);
  const auto scored = scorable(data);
  auto anchors = index_range(0, order.size());
  std::erase_if(anchors, [&](size_t k) { return !std::ranges::binary_search(scored, order[k]); });
  require(count >= 2 && count <= anchors.size(), "cannot make ", count, " folds of ",
          anchors.size(), " decisions");
  std::vector<size_t> places;
  for (size_t k = 1; k < count; ++k) {
    places.push_back(anchors[(k * anchors.size() + count - 1) / count]);
  }
  std::vector<Fold> folds;
  for (auto& run : cut_between_dates(data, order, places)) {
    std::vector<bool> held_out(order.size());
    for (const size_t i : run) held_out[i] = true;
    auto others = index_range(0, order.size());
    std::erase_if(others, [&](size_t i) { return held_out[i]; });
    folds.push_back({std::move(others), std::move(run)});
  }
  require(folds.size() >= 2, "the decisions all have one date, which no fold may part");
  return folds;
}

std::vector<Fold> forward_folds(const Dataset& data, std::span<const double> times, size_t gap,
                                size_t count) {
  data.validate();
  require(times.size() == data.decisions() && std::ranges::is_sorted(times),
          "forward folds need one time per decision, and the times must not decrease");
  std::vector<double> steps;  // The distinct times that have something to score.
  for (const size_t i : scorable(data)) {
    if (steps.empty() || times[i] > steps.back()) steps.push_back(times[i]);
  }
  const size_t first = steps.size() / 3;
  require(count >= 2 && first > 0 && count <= steps.size() - first,
          "forward validation cannot make ", count, " folds of ", steps.size(), " distinct times");
  require(gap < first, "a gap of ", gap, " leaves nothing to fit on: only ", first, " of the ",
          steps.size(), " distinct times come before the first fold");
  const auto step = [&](size_t k) { return first + k * (steps.size() - first) / count; };
  const auto start = [&](size_t s) -> size_t {
    return s == steps.size() ? times.size()
                             : std::ranges::lower_bound(times, steps[s]) - times.begin();
  };
  std::vector<Fold> folds;
  for (size_t k = 0; k < count; ++k) {
    folds.push_back(
        {index_range(0, start(step(k) - gap)), index_range(start(step(k)), start(step(k + 1)))});
  }
  return folds;
}

Estimate independent_mean(std::span<const double> values) {
  return mean_by_runs(values, {}, {}, values.size());
}

Estimate series_mean(std::span<const double> values, std::span<const double> weights,
                     std::span<const double> dates) {
  return mean_by_runs(values, weights, dates, 20);
}

Comparison compare(std::span<const double> ours, std::span<const double> baseline,
                   std::span<const double> weights, std::span<const double> dates) {
  require(ours.size() == baseline.size(), "cannot pair ", ours.size(), " regrets with ",
          baseline.size());
  std::vector<double> gains(ours.size());
  std::ranges::transform(baseline, ours, gains.begin(), std::minus());
  return {series_mean(baseline, weights, dates), series_mean(gains, weights, dates)};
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
