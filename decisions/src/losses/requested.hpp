#pragma once

#include <cmath>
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

inline void require_centring(double share) {
  require(share >= 0 && share <= 1, "the centring must lie between 0 and 1, but it is ", share);
}

/// Multiplies a decision's gradient by the dataset's `under` where it raises a prediction, and by
/// its `over` elsewhere. Returns what that adds to a loss that is linear around the predictions.
inline double take_sides(const Dataset& data, size_t decision, std::span<const double> predictions,
                         std::span<double> gradient) {
  double added = 0;
  for (size_t j = 0; data.has_sides() && j < gradient.size(); ++j) {
    const auto& side = gradient[j] < 0 ? data.under : data.over;
    if (side.empty() || gradient[j] == 0) continue;
    const double change = (data.part(side, decision)[j] - 1) * gradient[j];
    added += change * (predictions[j] - data.part(data.labels, decision)[j]);
    gradient[j] += change;
  }
  return added;
}

}  // namespace pllf
