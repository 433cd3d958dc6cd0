#include "pllf/shape_search.hpp"

#include <Eigen/QR>
#include <cmath>

#include "pllf/validation.hpp"

namespace pllf {
namespace {

constexpr double kTilt = 0.3;  // Moves the fitted quantile from 0.5 to 0.35 or 0.65.
constexpr double kLeastBend = -0.4;
constexpr double kMostBend = 1;

Eigen::Matrix<double, 1, 6> terms(SlopeShape s) {
  return {1, s.tilt, s.bend, s.tilt * s.tilt, s.tilt * s.bend, s.bend * s.bend};
}

}  // namespace

std::vector<SlopeShape> shape_design() {
  std::vector<SlopeShape> design;
  for (const double bend : {kLeastBend, (kLeastBend + kMostBend) / 2, kMostBend}) {
    for (const double tilt : {-kTilt, 0.0, kTilt}) design.push_back({tilt, bend});
  }
  return design;
}

SlopeShape best_shape(std::span<const std::vector<double>> regrets,
                      std::span<const double> weights) {
  const auto shapes = shape_design();
  require(regrets.size() == shapes.size(), "the design has ", shapes.size(), " shapes, not ",
          regrets.size());
  const auto count = static_cast<Eigen::Index>(shapes.size());
  Eigen::MatrixXd design(count, 6);
  Eigen::VectorXd means(count);
  double noise = 0;
  for (Eigen::Index i = 0; i < count; ++i) {
    const auto against_centre = compare(regrets[count / 2], regrets[i], weights);
    design.row(i) = terms(shapes[i]);
    means[i] = against_centre.regret.mean;
    noise += against_centre.gain.error / static_cast<double>(count - 1);
  }
  const Eigen::VectorXd surface = design.householderQr().solve(means);

  // Going to the design's edge must gain about one standard error.
  constexpr int kSteps = 20;
  SlopeShape best;
  double least = terms(best).dot(surface) - 1e-9 * std::abs(surface[0]);
  for (int i = -kSteps / 2; i <= kSteps / 2; ++i) {
    for (int j = static_cast<int>(kSteps * kLeastBend); j <= kSteps * kMostBend; ++j) {
      const SlopeShape shape{2 * kTilt * i / kSteps, static_cast<double>(j) / kSteps};
      const double distance = std::pow(shape.tilt / kTilt, 2) + std::pow(shape.bend / kMostBend, 2);
      const double score = terms(shape).dot(surface) + noise * distance;
      if (score >= least) continue;
      least = score;
      best = shape;
    }
  }
  return best;
}

}  // namespace pllf
