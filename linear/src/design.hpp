#pragma once

#include <Eigen/Core>

#include "pllf/linear.hpp"
#include "pllf/training.hpp"

namespace pllf::linear {

/// Weights on a design's basis, [targets, basis], in units of the baseline.
using Weights = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Features as uncorrelated directions of variance 1, after a constant. Collinear features merge
/// here, and in this basis both least squares and the ridge penalty are diagonal.
struct Design {
  explicit Design(const Features& features);

  LinearModel model(const Weights& weights, const Baseline& baseline) const;

  Standardizer standardizer;
  Matrix<double> rotation;  ///< [directions, features], from standardised features.
  Matrix<double> basis;     ///< [1 + directions, rows]
  /// Per row of the basis, the squared norm of the standardised coefficients that it stands for.
  Eigen::Array<double, 1, Eigen::Dynamic> roughness;
};

template <class Array>
auto block_of(Array& array) {
  return dense::Block<std::remove_pointer_t<decltype(array.data())>>{
      array.data(), static_cast<size_t>(array.rows()), static_cast<size_t>(array.cols())};
}

}  // namespace pllf::linear
