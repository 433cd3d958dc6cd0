#include "pllf/regret_losses.hpp"

#include <Eigen/QR>
#include <atomic>

#include "losses/noise.hpp"
#include "losses/pooled_costs.hpp"
#include "losses/requested.hpp"
#include "solvers/projection.hpp"

namespace pllf {
namespace {

// Niepert and others' sum of ten gammas, with kappa = 5: five draws add up to about a Gumbel one.
// That is too slow to draw for every cost, so draws come from this sample.
const std::vector<double>& gamma_sums() {
  static const auto sample = [] {
    constexpr double kKappa = 5;
    constexpr int kTerms = 10;
    Random random(0);
    const auto gamma = [&] {  // Of the shape 1 / kappa, by Johnk's method.
      while (true) {
        const double x = std::pow(random.uniform(), kKappa);
        const double y = std::pow(1 - random.uniform(), kKappa / (kKappa - 1));
        if (x + y <= 1) return -std::log(1 - random.uniform()) * x / (x + y);
      }
    };
    std::vector<double> sums(8192, -std::log(kTerms) / kKappa);
    for (double& sum : sums) {
      for (int term = 1; term <= kTerms; ++term) sum += gamma() / term;
    }
    return sums;
  }();
  return sample;
}

}  // namespace

PerturbedRegret::PerturbedRegret(const Hindsight& hindsight, Perturbation noise,
                                 const SolverOptions& options)
    : SolverObjective(hindsight, options), noise_(checked(noise)) {}

double PerturbedRegret::loss(const Case& one, std::span<double> gradient) const {
  Random random(one.seed, one.index);
  Eigen::MatrixXd noise(std::ssize(gradient), noise_.draws);
  Eigen::VectorXd rewards(noise_.draws);
  double value = 0;
  for (int draw = 0; draw < noise_.draws; ++draw) {
    for (size_t j = 0; j < gradient.size(); ++j) {
      const double z = noise(static_cast<Eigen::Index>(j), draw) = random.normal();
      one.costs[j] = noise_.multiplies ? one.predicted[j] * factor_of(noise_, z)
                                       : one.predicted[j] + noise_.sigma * z;
    }
    solve(one);
    value += regret(one, one.truth) / noise_.draws;
    rewards[draw] = problem().cost(one.instance, one.truth, one.rival);
  }
  if (noise_.draws > 1) rewards = (rewards.array() - rewards.mean()) / (noise_.draws - 1);
  const Eigen::VectorXd pull = noise * rewards / noise_.sigma;
  for (size_t j = 0; j < gradient.size(); ++j) {
    const double unit = noise_.multiplies ? one.predicted[j] : 1;
    if (unit != 0) gradient[j] += pull[static_cast<Eigen::Index>(j)] / unit;
  }
  return value;
}

InterpolatedRegret::InterpolatedRegret(const Hindsight& hindsight, Steps steps,
                                       const SolverOptions& options)
    : SolverObjective(hindsight, options, steps.adaptive), steps_(steps) {
  require_positive(steps.ahead + steps.behind, "step");
  require(std::min({steps.ahead, steps.behind, steps.sigma}) >= 0 && std::isfinite(steps.sigma) &&
              steps.draws > 0,
          "the steps and sigma must be 0 or more, and the draws positive");
}

double InterpolatedRegret::sum(const Request& request) const {
  if (!steps_.adaptive) return SolverObjective::sum(request);
  double truth = 0;
  for (const size_t i : Requested(data(), request).decisions) {
    for (const double c : data().part(data().labels, i)) truth += std::isnan(c) ? 0 : c * c;
  }
  const double ratio = vector_of(request.predictions).norm() / std::sqrt(truth);
  const double stretch = memory().pace * (ratio > 0 && truth > 0 ? ratio : 1);
  std::atomic<size_t> moved = 0;
  const double value = sum_of(request, [&](const Case& one, std::span<double> gradient) {
    const double own = stretched(one, stretch, gradient);
    moved +=
        std::ranges::count_if(gradient, [&](double g) { return std::abs(g * stretch) > 1e-8; });
    return own;
  });
  if (request.gradient.empty()) return value;
  constexpr double kChange = 1e-3;
  LossMemory& state = memory();
  state.density +=
      0.1 *
      (static_cast<double>(moved) / static_cast<double>(request.gradient.size()) - state.density);
  state.pace = std::max(kChange, state.pace + (state.density < 1 ? kChange : -kChange));
  return value;
}

double InterpolatedRegret::stretched(const Case& one, double stretch,
                                     std::span<double> gradient) const {
  Random random(one.seed, one.index);
  const double share = 1 / (stretch * (steps_.ahead + steps_.behind) * steps_.draws);
  std::vector<double> centre(gradient.size());
  double value = 0;
  const auto at = [&](double step, double factor) {
    writable(one.costs) = vector_of(centre) + stretch * step * vector_of(one.truth);
    solve(one);
    writable(gradient) += factor * vector_of(one.rival.first(gradient.size()));
    if (step == 0) value += regret(one, one.truth) / steps_.draws;
  };
  for (int draw = 0; draw < steps_.draws; ++draw) {
    std::ranges::copy(one.predicted, centre.begin());
    if (steps_.sigma > 0) {
      const auto& noise = gamma_sums();
      for (double& cost : centre) cost += steps_.sigma * noise[random.below(noise.size())];
    }
    at(steps_.ahead, share);
    at(-steps_.behind, -share);
    if (steps_.ahead > 0 && steps_.behind > 0) at(0, 0);
  }
  return value;
}

double IdentityRegret::loss(const Case& one, std::span<double> gradient) const {
  std::ranges::copy(one.predicted, one.costs.begin());
  solve(one);
  writable(gradient) -= vector_of(one.truth);
  return regret(one, one.truth);
}

RegularisedRegret::RegularisedRegret(const Hindsight& hindsight, double strength,
                                     const SolverOptions& options)
    : SolverObjective(hindsight, options), strength_(require_positive(strength, "strength")) {}

// The mixture moves within the face that its vertices span.
double RegularisedRegret::loss(const Case& one, std::span<double> gradient) const {
  const auto truth = vector_of(one.truth);
  const auto [point, mixed] = nearest_mixture(-vector_of(one.predicted) / strength_, vertices(one));
  if (mixed.cols() > 1) {
    const Eigen::MatrixXd face = mixed.rightCols(mixed.cols() - 1).colwise() - mixed.col(0);
    writable(gradient) -= face * face.householderQr().solve(truth) / strength_;
  }
  return truth.dot(point - vector_of(one.best.first(gradient.size())));
}

}  // namespace pllf
