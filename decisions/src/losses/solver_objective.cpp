#include "pllf/solver_objective.hpp"

#include <cmath>
#include <numeric>

#include "each_decision.hpp"
#include "losses/requested.hpp"
#include "pllf/centred_loss.hpp"

namespace pllf {

SolverObjective::SolverObjective(const Hindsight& hindsight, SolverOptions options, bool remembers)
    : Objective(hindsight.data()),
      hindsight_(&hindsight),
      options_(std::move(options)),
      solver_(hindsight, options_.solving, remembers),
      relaxable_(data().decisions(), 1) {
  const Problem& problem = hindsight.problem();
  require(options_.report >= 0 && std::isfinite(options_.report),
          "the report weight must be 0 or more: ", options_.report);
  require_centring(options_.centring);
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

std::vector<double> SolverObjective::smoothing(std::span<const double> predictions,
                                               const AllReduce& reduce) const {
  auto typical = CentredLoss(data(), 0.95).smoothing(predictions, reduce);
  const auto& labels = data().labels;
  const auto means = constant({}, reduce);
  const auto roots = data().means(
      [&](size_t i) { return std::sqrt(std::abs(labels[i] - means[i % means.size()])); }, reduce);
  const double most = std::pow(std::ranges::max(roots), 2);
  for (double& value : typical) value = most > 0 ? std::min(value, most) : value;
  return typical;
}

void SolverObjective::solve(const Case& one) const {
  if (relaxable_[one.index] != 0) {
    solver_.minimise_relaxed(one.instance, one.costs, one.rival);
  } else {
    solver_.minimise(one.instance, one.costs, one.rival);
  }
}

double SolverObjective::regret(const Case& one, std::span<const double> costs) const {
  return solver_.cost(one.instance, costs, one.rival) - solver_.cost(one.instance, costs, one.best);
}

double SolverObjective::excess(const Case& one, double factor, std::span<double> gradient) const {
  solve(one);
  const double value = -regret(one, one.costs);
  if (value < 0 && !solver_.exact()) return 0;  // A full pool may lack the best decision.
  for (size_t j = 0; j < gradient.size(); ++j) gradient[j] += factor * (one.best[j] - one.rival[j]);
  return value;
}

std::function<void(std::span<const double>, std::span<double>)> SolverObjective::vertices(
    const Case& one) const {
  return [this, &one](std::span<const double> costs, std::span<double> amounts) {
    std::ranges::copy(costs, one.costs.begin());
    solve(one);
    std::ranges::copy(one.rival.first(amounts.size()), amounts.begin());
    if (solver_.extra_variables() == 0) return;
    std::ranges::fill(one.costs, 0);
    require(regret(one, one.costs) == 0,
            "this loss needs a program whose only costs are the predicted ones; use spo+");
  };
}

double SolverObjective::add_report(const Case& one, std::span<const double> labels,
                                   std::span<double> gradient) const {
  double shared = 0;
  double present = 0;
  for (size_t j = 0; j < labels.size(); ++j) {
    shared += one.predicted[j] - one.truth[j];
    present += std::isnan(labels[j]) ? 0 : 1;
  }
  shared *= present > 1 ? options_.centring * (2 - options_.centring) / present : 0;
  double value = 0;
  for (size_t j = 0; j < labels.size(); ++j) {
    const double error = one.predicted[j] - one.truth[j];
    value += options_.report * (error - shared) * error;
    gradient[j] += 2 * options_.report * (error - shared);
  }
  return value;
}

double SolverObjective::sum_of(const Request& request, const CaseLoss& each) const {
  const Requested requested(data(), request);
  std::vector<double> own(request.gradient.empty() ? request.predictions.size() : 0);
  const std::span<double> all = request.gradient.empty() ? own : request.gradient;
  std::vector<double> values(requested.decisions.size());
  const auto work = [&](size_t k, Scratch& s) {
    const size_t i = requested.decisions[k];
    const auto labels = data().part(data().labels, i);
    const auto predictions = requested.part(request.predictions, k);
    const auto instance = Instance::of(data(), i, data().targets());
    to_costs(solver_, labels, s.truth);
    to_costs(solver_, predictions, s.predicted);
    require_finite(s.predicted);
    auto best = hindsight_->best(i);
    s.costs.resize(labels.size());
    s.decision.resize(best.size());
    if (std::isnan(hindsight_->least_costs()[i])) {
      for (size_t j = 0; j < labels.size(); ++j) {
        if (std::isnan(labels[j])) s.truth[j] = s.predicted[j];
      }
      s.best.resize(best.size());
      solver_.minimise_relaxed(instance, s.truth, s.best);
      best = s.best;
    }

    const auto gradient = requested.part(all, k);
    std::ranges::fill(gradient, 0);
    const Case one{i, instance, s.truth, s.predicted, best, request.seed, s.costs, s.decision};
    double value = each(one, gradient);
    if (options_.report > 0) value += add_report(one, labels, gradient);
    const double weight = decision_weight(i);
    const double chain = weight * solver_.sign();
    for (size_t j = 0; j < labels.size(); ++j) {
      gradient[j] = std::isnan(labels[j]) ? 0 : chain * gradient[j];
    }
    values[k] = weight * value + take_sides(data(), i, predictions, gradient);
  };
  each_decision(solver_, values.size(), work, requested.decisions);
  if (!request.curvature.empty()) fill_curvature(request, all);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double SolverObjective::sum(const Request& request) const {
  return sum_of(request,
                [&](const Case& one, std::span<double> gradient) { return loss(one, gradient); });
}

double SolverObjective::compute(const Request& request) const {
  return solver_.evaluating(!request.gradient.empty(), [&] { return sum(request); });
}

// Most such losses have no curvature of their own. This one makes a typical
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

}  // namespace pllf
