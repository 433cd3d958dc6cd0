#include "pllf/decision_losses.hpp"

#include <cmath>
#include <numeric>

#include "each_decision.hpp"
#include "losses/requested.hpp"
#include "pllf/random.hpp"

namespace pllf {

SolverObjective::SolverObjective(const Hindsight& hindsight, double report)
    : Objective(hindsight.data()),
      hindsight_(&hindsight),
      report_(report),
      relaxable_(data().decisions(), 1) {
  const Problem& problem = hindsight.problem();
  require(problem.linear(), "this loss needs a problem whose cost is linear in the predictions");
  require(report >= 0 && std::isfinite(report), "the report weight must be 0 or more: ", report);
  if (!problem.has_relaxation()) return;
  // Where the relaxation beats the best decision at the true costs, it would charge a perfect
  // prediction, so those decisions are solved exactly.
  each_decision(problem, data().decisions(), [&](size_t i, Scratch& scratch) {
    if (!data().complete(i)) return;
    const auto instance = Instance::of(data(), i, data().targets());
    to_costs(problem, data().part(data().labels, i), scratch.truth);
    scratch.decision.resize(hindsight.best(i).size());
    problem.minimise_relaxed(instance, scratch.truth, scratch.decision);
    const double least = hindsight.least_costs()[i];
    const double relaxed = problem.cost(instance, scratch.truth, scratch.decision);
    relaxable_[i] = static_cast<char>(relaxed >= least - 1e-12 * std::abs(least));
  });
}

double SolverObjective::excess(const Case& one, double factor, std::span<double> gradient) const {
  const Problem& problem = hindsight_->problem();
  if (relaxable_[one.index] != 0) {
    problem.minimise_relaxed(one.instance, one.costs, one.rival);
  } else {
    problem.minimise(one.instance, one.costs, one.rival);
  }
  for (size_t j = 0; j < gradient.size(); ++j) gradient[j] += factor * (one.best[j] - one.rival[j]);
  return problem.cost(one.instance, one.costs, one.best) -
         problem.cost(one.instance, one.costs, one.rival);
}

double SolverObjective::compute(const Request& request) const {
  const Problem& problem = hindsight_->problem();
  const Requested requested(data(), request);
  std::vector<double> own(request.gradient.empty() ? request.predictions.size() : 0);
  const std::span<double> all = request.gradient.empty() ? own : request.gradient;
  std::vector<double> values(requested.decisions.size());

  const auto work = [&](size_t k, Scratch& s) {
    const size_t i = requested.decisions[k];
    const auto labels = data().part(data().labels, i);
    const auto instance = Instance::of(data(), i, data().targets());
    to_costs(problem, labels, s.truth);
    to_costs(problem, requested.part(request.predictions, k), s.predicted);
    require_finite(s.predicted);
    auto best = hindsight_->best(i);
    s.costs.resize(labels.size());
    s.decision.resize(best.size());
    if (std::isnan(hindsight_->least_costs()[i])) {
      for (size_t j = 0; j < labels.size(); ++j) {
        if (std::isnan(labels[j])) s.truth[j] = s.predicted[j];
      }
      s.best.resize(best.size());
      problem.minimise_relaxed(instance, s.truth, s.best);
      best = s.best;
    }

    const auto gradient = requested.part(all, k);
    std::ranges::fill(gradient, 0);
    double value = loss(
        {i, instance, s.truth, s.predicted, best, request.seed, s.costs, s.decision}, gradient);
    const double weight = decision_weight(i);
    const double chain = weight * problem.sign();
    for (size_t j = 0; j < labels.size(); ++j) {
      const double error = s.predicted[j] - s.truth[j];
      value += report_ * error * error;
      gradient[j] = std::isnan(labels[j]) ? 0 : chain * (gradient[j] + 2 * report_ * error);
    }
    values[k] = weight * value;
  };
  each_decision(problem, values.size(), work, requested.decisions);
  if (!request.curvature.empty()) fill_curvature(request, all);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

// The loss is piecewise linear, so it has no curvature of its own. This one makes a typical
// gradient move a prediction by a typical residual. An item that is rarely in play gets at least
// the average, or its rare steps would be huge.
void SolverObjective::fill_curvature(const Request& request,
                                     std::span<const double> gradient) const {
  const size_t targets = data().targets();
  const Requested requested(data(), request);
  std::vector<double> sizes(targets);
  double weights = 0;
  for (size_t k = 0; k < requested.decisions.size(); ++k) {
    const size_t i = requested.decisions[k];
    weights += decision_weight(i) * static_cast<double>(data().row_count(i));
    const auto own = requested.part(gradient, k);
    for (size_t j = 0; j < own.size(); ++j) sizes[targets == 1 ? 0 : j] += own[j] * own[j];
  }
  const double average = std::reduce(sizes.begin(), sizes.end()) / static_cast<double>(targets);
  for (size_t t = 0; t < targets; ++t) {
    sizes[t] =
        weights > 0 ? std::sqrt(std::max(sizes[t], average) / weights) / request.smoothing[t] : 0;
  }
  for (size_t k = 0; k < requested.decisions.size(); ++k) {
    const size_t i = requested.decisions[k];
    const double weight = decision_weight(i);
    const auto labels = data().part(data().labels, i);
    const auto own = requested.part(request.curvature, k);
    for (size_t j = 0; j < own.size(); ++j) {
      own[j] = std::isnan(labels[j]) ? 0 : weight * sizes[targets == 1 ? 0 : j];
    }
  }
}

double SpoPlus::loss(const Case& one, std::span<double> gradient) const {
  for (size_t j = 0; j < gradient.size(); ++j) one.costs[j] = 2 * one.predicted[j] - one.truth[j];
  return excess(one, 2, gradient);
}

PerturbedLoss::PerturbedLoss(const Hindsight& hindsight, Options options)
    : SolverObjective(hindsight, 0), options_(options) {
  require(options.sigma > 0 && std::isfinite(options.sigma) && options.draws > 0,
          "the perturbation's sigma and draws must be positive");
}

double PerturbedLoss::loss(const Case& one, std::span<double> gradient) const {
  Random random(one.seed, one.index);
  const double share = 1 / (options_.sigma * options_.draws);
  double value = 0;
  for (int draw = 0; draw < options_.draws; ++draw) {
    for (size_t j = 0; j < gradient.size(); ++j) {
      one.costs[j] = one.predicted[j] + options_.sigma * random.normal();
    }
    value += share * excess(one, share, gradient);
  }
  return value;
}

}  // namespace pllf
