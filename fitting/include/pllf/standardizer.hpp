#pragma once

#include "pllf/dense.hpp"
#include "pllf/features.hpp"

namespace pllf {

/// What turns each feature into one of mean 0 and variance 1, with a gap as 0.
struct Standardizer {
  Standardizer() = default;
  explicit Standardizer(const Features& features);

  /// Writes one column for each of `rows` or, if that is empty, for each row from `first` on.
  template <class T>
  void write(const Features& features, size_t first, std::span<const size_t> rows,
             dense::Block<T> columns) const;

  std::vector<double> mean;
  std::vector<double> factor;  ///< 1 / deviation, or 0 for a feature that never varies.
};

}  // namespace pllf
