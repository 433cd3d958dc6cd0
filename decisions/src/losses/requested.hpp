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

}  // namespace pllf
