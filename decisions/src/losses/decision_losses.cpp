#include "pllf/decision_losses.hpp"

#include "losses/noise.hpp"
#include "losses/pooled_costs.hpp"
#include "solvers/projection.hpp"

namespace pllf {

double SpoPlus::loss(const Case& one, std::span<double> gradient) const {
  for (size_t j = 0; j < gradient.size(); ++j) one.costs[j] = 2 * one.predicted[j] - one.truth[j];
  return excess(one, 2, gradient);
}

PerturbedLoss::PerturbedLoss(const Hindsight& hindsight, Options noise,
                             const SolverOptions& options)
    : SolverObjective(hindsight, options), noise_(checked(noise)) {}

double PerturbedLoss::loss(const Case& one, std::span<double> gradient) const {
  Random random(one.seed, one.index);
  const double share = 1 / ((noise_.multiplies ? 1 : noise_.sigma) * noise_.draws);
  std::vector<double> factors(noise_.multiplies ? gradient.size() : 0);
  double value = 0;
  for (int draw = 0; draw < noise_.draws; ++draw) {
    if (!noise_.multiplies) {
      for (size_t j = 0; j < gradient.size(); ++j) {
        one.costs[j] = one.predicted[j] + noise_.sigma * random.normal();
      }
      value += share * excess(one, share, gradient);
      continue;
    }
    for (size_t j = 0; j < gradient.size(); ++j) {
      factors[j] = factor_of(noise_, random.normal());
      one.costs[j] = one.predicted[j] * factors[j];
    }
    solve(one);
    value += share * (problem().cost(one.instance, one.predicted, one.best) -
                      problem().cost(one.instance, one.costs, one.rival));
    for (size_t j = 0; j < gradient.size(); ++j) {
      gradient[j] += share * (one.best[j] - factors[j] * one.rival[j]);
    }
  }
  return value;
}

RegularisedLoss::RegularisedLoss(const Hindsight& hindsight, double strength,
                                 const SolverOptions& options)
    : SolverObjective(hindsight, options), strength_(require_positive(strength, "strength")) {}

double RegularisedLoss::loss(const Case& one, std::span<double> gradient) const {
  const auto predicted = vector_of(one.predicted);
  const auto best = vector_of(one.best.first(gradient.size()));
  const Eigen::VectorXd mixture = nearest_mixture(-predicted / strength_, vertices(one)).point;
  writable(gradient) += best - mixture;
  return predicted.dot(best - mixture) +
         strength_ / 2 * (best.squaredNorm() - mixture.squaredNorm());
}

double ConeLoss::loss(const Case& one, std::span<double> gradient) const {
  const auto predicted = vector_of(one.predicted);
  const Eigen::VectorXd nearest =
      nearest_costs(predicted, vector_of(one.best.first(gradient.size())), vertices(one));
  const double length = predicted.norm();
  const double cosine = length > 0 ? nearest.norm() / length : 0;
  // Costs that are at a right angle or more to all of the cone have no nearest direction in it.
  if (cosine > 1e-8) {
    writable(gradient) += (cosine * predicted / length - nearest.normalized()) / length;
  }
  return 1 - cosine;
}

}  // namespace pllf
