#pragma once

#include <Eigen/Core>

#include "pllf/loss_memory.hpp"

namespace pllf {

inline Eigen::Map<const Eigen::VectorXd> vector_of(std::span<const double> values) {
  return {values.data(), std::ssize(values)};
}
inline Eigen::Map<Eigen::VectorXd> writable(std::span<double> values) {
  return {values.data(), std::ssize(values)};
}

/// The items' amounts, with a column for each solution. There must be one.
inline auto amounts_in(const SolutionPool::Solutions& solutions, size_t items) {
  const auto count = static_cast<Eigen::Index>(solutions.size());
  return Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>>(
      solutions.variables.data(), static_cast<Eigen::Index>(items), count,
      Eigen::OuterStride<>(std::ssize(solutions.variables) / count));
}

inline Eigen::VectorXd costs_in(const SolutionPool::Solutions& solutions,
                                std::span<const double> costs) {
  Eigen::VectorXd each = vector_of(solutions.known_costs);
  const auto amounts = amounts_in(solutions, costs.size());
  for (Eigen::Index k = 0; k < each.size(); ++k) each[k] += amounts.col(k).dot(vector_of(costs));
  return each;
}

}  // namespace pllf
