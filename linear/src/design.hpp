#pragma once

#include <Eigen/Core>

#include "pllf/descent_steps.hpp"
#include "pllf/linear.hpp"

namespace pllf::linear {

/// Weights on a design's constant and directions, [targets, 1 + directions], in units of the
/// origin.
using Weights = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Features as uncorrelated directions of variance 1, after a constant. Collinear features merge
/// here, and in this basis both least squares and the ridge penalty are diagonal.
struct Design {
  explicit Design(const Features& features);

  /// Per target, the weights of least squared error, of residuals that are first cut off at `clip`.
  Weights least_squares(const Features& features, const Objective& objective,
                        const StartingPoint& origin, double clip) const;
  /// Those weights under a ridge penalty.
  Weights shrunk(const Weights& weights, double penalty) const {
    return weights.rowwise() / (1 + penalty * roughness);
  }

  /// The one of these under which least squares would best predict the labels of new rows.
  double best_penalty(const Features& features, const Objective& objective,
                      std::span<const double> penalties) const;

  LinearModel model(const Weights& weights, const StartingPoint& origin) const;

  Standardizer standardizer;
  Matrix<double> rotation;  ///< [directions, features], from standardised features.
  /// For the constant and each direction, the squared norm of its standardised coefficients.
  Eigen::Array<double, 1, Eigen::Dynamic> roughness;
};

/// The rows in a design's directions, [1 + directions, rows]. Least squares needs none.
template <class T>
struct RotatedRows {
  explicit RotatedRows(const Features& features);

  dense::Panel<T> values;
};

template <class Array>
auto block_of(Array& array) {
  return dense::Block<std::remove_pointer_t<decltype(array.data())>>{
      array.data(), static_cast<size_t>(array.rows()), static_cast<size_t>(array.cols())};
}

}  // namespace pllf::linear
