#pragma once

#include <Eigen/Core>
#include <functional>
#include <span>

/// Projections on sets that are known only through a solver. They are exact for a polytope of up to
/// `kMostVertices` dimensions, and otherwise stop at that many vertices.
namespace pllf {

inline constexpr Eigen::Index kMostVertices = 256;

/// Writes a decision of least cost under the given costs.
using Vertices = std::function<void(std::span<const double> costs, std::span<double> decision)>;

struct Mixture {
  Eigen::VectorXd point;
  Eigen::MatrixXd vertices;  ///< In columns, those that it mixes.
};

/// The mixture of decisions that is nearest to a point.
Mixture nearest_mixture(const Eigen::VectorXd& point, const Vertices& solve);

/// The costs nearest to these under which no decision is cheaper than `best`.
Eigen::VectorXd nearest_costs(const Eigen::VectorXd& costs, const Eigen::VectorXd& best,
                              const Vertices& solve);

}  // namespace pllf
