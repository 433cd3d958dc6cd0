#pragma once

#include <cstdint>
#include <span>

#include "pllf/matrix.hpp"

namespace pllf::trees {

/// The arrays that have a number for each feature are padded by this many.
inline constexpr size_t kPadding = 32;

/// Three numbers per row of the data, and where their sums go.
struct SplitSums {
  const Matrix<float>* x;
  std::span<const std::uint32_t> rows;
  const float* thresholds;  ///< Per feature.
  const float* terms;       ///< Each row's three are adjacent.
  size_t stride;            ///< From one row's terms to the next row's.
  float *first, *second, *third;
};

/// Per feature, sums the terms of the rows that are above its threshold. All the features are
/// compared at once, in the lanes of a vector.
void sum_above(const SplitSums& sums);

}  // namespace pllf::trees
