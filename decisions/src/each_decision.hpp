#pragma once

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "pllf/problem.hpp"

namespace pllf {

/// Buffers that the decisions of one thread's share use in turn.
struct Scratch {
  std::vector<double> costs, truth, predicted, decision, best;
  std::pair<Matrix<double>, Matrix<double>> each;  ///< Costs and decisions.
};

inline void require_finite(std::span<const double> predictions) {
  require(std::ranges::all_of(predictions, [](double p) { return std::isfinite(p); }),
          "a prediction is not a finite number");
}

/// Sets `costs` to the values as the problem minimises them.
inline void to_costs(const Problem& problem, std::span<const double> values,
                     std::vector<double>& costs) {
  costs.resize(values.size());
  std::ranges::transform(values, costs.begin(), [s = problem.sign()](double v) { return s * v; });
}

/// Calls `work(i, scratch)` for i below `count`, in parallel. An `Error` comes back as the
/// `DecisionError` of the first i that failed, or of `indices[i]` if those are given.
template <class Work>
void each_decision(const Problem& problem, size_t count, Work work,
                   std::span<const size_t> indices = {}) {
  std::mutex mutex;
  std::optional<std::pair<size_t, std::string>> first;
  const auto share = [&](const tbb::blocked_range<size_t>& range) {
    Scratch scratch;
    size_t i = range.begin();
    try {
      for (; i < range.end(); ++i) work(i, scratch);
    } catch (const Error& error) {
      const std::scoped_lock lock(mutex);
      if (!first || i < first->first) first = {i, error.what()};
    }
  };
  const tbb::blocked_range<size_t> all(0, count, problem.expensive() ? 4 : 512);
  if (all.is_divisible()) {
    // Isolated, so that a waiting thread does not take up another whole fit.
    tbb::this_task_arena::isolate([&] { tbb::parallel_for(all, share); });
  } else {
    share(all);
  }
  if (first) {
    throw DecisionError(indices.empty() ? first->first : indices[first->first], first->second);
  }
}

}  // namespace pllf
