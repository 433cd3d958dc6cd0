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

/// What each solution costs.
Eigen::VectorXd costs_in(const SolutionPool::Solutions& solutions, std::span<const double> costs);
/// Adds each solution's amounts of the items, times its share, to `sum`.
void add_mixture(const SolutionPool::Solutions& solutions, const Eigen::ArrayXd& shares,
                 std::span<double> sum);

}  // namespace pllf
