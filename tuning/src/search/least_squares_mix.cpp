#include "search/least_squares_mix.hpp"

#include <Eigen/Core>
#include <cmath>

namespace pllf {
namespace {

constexpr int kSteps = 200;

// The sums of the products of every two predictions' errors.
Eigen::MatrixXd products(const HeldOut& rows, std::span<const double> centres,
                         std::span<const std::span<const float>> predictions) {
  const Dataset& data = rows.data();
  const auto count = std::ssize(predictions);
  Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(count, count);
  Eigen::MatrixXd errors;
  for (const size_t i : rows.sample()) {
    const size_t items = data.row_count(i) * data.targets();
    errors.resize(Eigen::Index(items), count);
    for (Eigen::Index k = 0; k < count; ++k) {
      rows.relative_errors(i, predictions[k], centres, {errors.col(k).data(), items});
    }
    sums.noalias() += rows.weights()[i] * errors.transpose() * errors;
  }
  return sums;
}

}  // namespace

// By the steps of Frank and Wolfe, from equal weights.
std::vector<double> least_squares_mix(const HeldOut& rows, std::span<const double> centres,
                                      std::span<const std::span<const float>> predictions) {
  const Eigen::MatrixXd sums = products(rows, centres, predictions);
  Eigen::VectorXd weights =
      Eigen::VectorXd::Constant(sums.rows(), 1 / static_cast<double>(sums.rows()));
  for (int step = 0; step < kSteps; ++step) {
    const Eigen::VectorXd slopes = sums * weights;
    Eigen::Index best = 0;
    slopes.minCoeff(&best);
    const Eigen::VectorXd direction = Eigen::VectorXd::Unit(sums.rows(), best) - weights;
    const double length = -direction.dot(slopes) / direction.dot(sums * direction);
    if (!std::isfinite(length) || length <= 0) break;
    weights += std::min(length, 1.0) * direction;
  }
  return {weights.begin(), weights.end()};
}

}  // namespace pllf
