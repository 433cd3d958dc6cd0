#include "pllf/standardizer.hpp"

#include <array>
#include <cmath>

namespace pllf {

Standardizer::Standardizer(const Features& features)
    : mean(features.cols()), factor(features.cols()) {
  const auto& x = features.values();
  // Sums are taken about a value of the column, which gives a constant one a spread of exactly 0.
  std::vector<double> origin(x.cols());
  for (size_t j = 0; j < x.cols(); ++j) {
    size_t i = 0;
    while (i < x.rows() && std::isnan(x(i, j))) ++i;
    if (i < x.rows()) origin[j] = x(i, j);
  }
  std::vector<double> count(x.cols());
  for (size_t i = 0; i < x.rows(); ++i) {
    const float* row = x.row(i).data();
    for (size_t j = 0; j < x.cols(); ++j) {
      const double step = row[j] - origin[j];
      const double known = step == step ? step : 0;
      count[j] += step == step ? 1 : 0;
      mean[j] += known;
      factor[j] += known * known;
    }
  }
  for (size_t j = 0; j < x.cols(); ++j) {
    const double shift = mean[j] / std::max(count[j], 1.0);
    const double squares = factor[j] - shift * mean[j];
    mean[j] = origin[j] + shift;
    // The cap keeps the factor of a spread among subnormal numbers within a float.
    factor[j] = squares > 0 ? std::min(std::sqrt(count[j] / squares), 1e37) : 0;
  }
}

template <class T>
void Standardizer::write(const Features& features, size_t first, std::span<const size_t> rows,
                         dense::Block<T> columns) const {
  constexpr size_t kRun = 4;
  const auto source = [&](size_t i) {
    return features.values().row(rows.empty() ? first + i : rows[i]).data();
  };
  size_t i = 0;
  for (; i + kRun <= columns.cols; i += kRun) {
    const std::array from{source(i), source(i + 1), source(i + 2), source(i + 3)};
    for (size_t j = 0; j < columns.rows; ++j) {
      for (size_t k = 0; k < kRun; ++k) columns.row(j)[i + k] = from[k][j];
    }
  }
  for (; i < columns.cols; ++i) {
    for (size_t j = 0; j < columns.rows; ++j) columns.row(j)[i] = source(i)[j];
  }
  dense::standardise(columns, mean, factor);
}

template void Standardizer::write(const Features&, size_t, std::span<const size_t>,
                                  dense::Block<float>) const;
template void Standardizer::write(const Features&, size_t, std::span<const size_t>,
                                  dense::Block<double>) const;

}  // namespace pllf
