#pragma once

#include <vector>

#include "pllf/objective.hpp"

namespace pllf {

/// The decisions of a request, and where each one's items lie in the request's arrays.
struct Requested {
  Requested(const Dataset& data, const Objective::Request& request)
      : decisions(request.decisions.empty()
                      ? index_range(0, data.decisions())
                      : std::vector(request.decisions.begin(), request.decisions.end())) {
    starts.reserve(decisions.size() + 1);
    for (const size_t i : decisions) {
      starts.push_back(starts.back() + data.row_count(i) * data.targets());
    }
  }

  template <class T>
  std::span<T> part(std::span<T> all, size_t k) const {
    return all.subspan(starts[k], starts[k + 1] - starts[k]);
  }

  std::vector<size_t> decisions;
  std::vector<size_t> starts{0};
};

/// The constant of a loss that sees only part of the predictions: the labels' mean, or no change
/// to starting predictions, whose level may be off on purpose.
inline std::vector<double> level_constant(const Objective& objective, std::span<const double> start,
                                          const AllReduce& reduce) {
  if (start.empty()) return objective.Objective::constant(start, reduce);
  return std::vector<double>(objective.data().targets());
}

}  // namespace pllf
