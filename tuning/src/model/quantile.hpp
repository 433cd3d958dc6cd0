#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace pllf {

/// Reorders the values. It is 0 if there are none, and `level` must be below 1.
inline double quantile(std::vector<double>& values, double level) {
  if (values.empty()) return 0;
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(level * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace pllf
