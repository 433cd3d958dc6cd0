#include "pllf/shape_search.hpp"

#include <Eigen/QR>
#include <cmath>

#include "pllf/validation.hpp"

namespace pllf {
namespace {

constexpr double kTilt = 0.3;  // Moves the fitted quantile from 0.5 to 0.35 or 0.65.
constexpr double kLeastBend = -0.4;
constexpr double kMostBend = 1;
constexpr double kCentring = 0.4;

constexpr int kTerms = 9;

Eigen::Matrix<double, 1, kTerms> terms(CentredShape point) {
  const auto [tilt, bend] = point.shape;
  const double c = point.centring;
  return {1, tilt, bend, tilt * tilt, tilt * bend, bend * bend, c, c * tilt, c * bend};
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
  std::vector<CentredShape> design;
  for (const SlopeShape shape : shape_design()) design.push_back({shape});
  return lowest_point(design, regrets, weights, {}).point.shape;
}

LowestPoint lowest_point(std::span<const CentredShape> design,
                         std::span<const std::vector<double>> regrets,
                         std::span<const double> weights, CentredShape usual) {
  require(regrets.size() == design.size(), "the design has ", design.size(), " shapes, not ",
          regrets.size());
  const auto count = std::ssize(design);
  Eigen::MatrixXd rows(count, kTerms);
  Eigen::VectorXd means(count);
  double noise = 0;
  double most_centring = 0;
  for (Eigen::Index i = 0; i < count; ++i) {
    const auto against_centre = compare(regrets[shape_design().size() / 2], regrets[i], weights);
    rows.row(i) = terms(design[i]);
    means[i] = against_centre.regret.mean;
    noise += against_centre.gain.error / static_cast<double>(count - 1);
    most_centring = std::max(most_centring, design[i].centring);
  }
  const Eigen::MatrixXd fit = rows.completeOrthogonalDecomposition().pseudoInverse();
  const Eigen::VectorXd surface = fit * means;

  // Going to the design's edge must gain about one standard error.
  constexpr int kSteps = 20;
  usual.centring = std::min(usual.centring, most_centring);
  CentredShape best = usual;
  double least = terms(best).dot(surface) - 1e-9 * std::abs(surface[0]);
  for (int k = 0; k <= static_cast<int>(5 * most_centring); ++k) {
    for (int i = -kSteps / 2; i <= kSteps / 2; ++i) {
      for (int j = static_cast<int>(kSteps * kLeastBend); j <= kSteps * kMostBend; ++j) {
        const CentredShape point{{2 * kTilt * i / kSteps, static_cast<double>(j) / kSteps},
                                 k / 5.0};
        const double distance = std::pow((point.shape.tilt - usual.shape.tilt) / kTilt, 2) +
                                std::pow((point.shape.bend - usual.shape.bend) / kMostBend, 2) +
                                std::pow((point.centring - usual.centring) / kCentring, 2);
        const double score = terms(point).dot(surface) + noise * distance;
        if (score >= least) continue;
        least = score;
        best = point;
      }
    }
  }
  const Eigen::RowVectorXd shares = terms(best) * fit;
  const auto spare = static_cast<double>(count - (most_centring > 0 ? kTerms : kTerms - 3));
  return {best, {shares.begin(), shares.end()}, (rows * surface - means).norm() / std::sqrt(spare)};
}

}  // namespace pllf
