#include "pllf/regret.hpp"

#include <cmath>
#include <limits>

#include "each_decision.hpp"

namespace pllf {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

void act(const Problem& problem, const Dataset& data, const Matrix<double>& values, size_t i,
         std::span<double> decision, Scratch& scratch) {
  to_costs(problem, data.part(values, i), scratch.costs);
  require_finite(scratch.costs);
  problem.minimise(Instance::of(data, i, values.cols()), scratch.costs, decision);
}

}  // namespace

Decisions::Decisions(const Problem& problem, const Dataset& data, size_t targets)
    : starts_(data.decisions() + 1) {
  data.validate();
  const size_t extra = problem.extra_variables();
  for (size_t i = 0; i < starts_.size(); ++i) starts_[i] = data.first_row(i) * targets + i * extra;
  variables_.resize(starts_.back());
}

void check(const Problem& problem, const Dataset& data, size_t targets) {
  data.validate();
  require(targets > 0, "there are no items to decide on");
  // What is wrong with the only instance there is has nothing to do with any one decision.
  if (data.known.empty() && !data.grouped()) {
    problem.check({.items = targets});
    return;
  }
  each_decision(problem, data.decisions(),
                [&](size_t i, Scratch&) { problem.check(Instance::of(data, i, targets)); });
}

Decisions decide(const Problem& problem, const Dataset& data, const Matrix<double>& values) {
  require(values.rows() == data.rows(), "there are ", values.rows(), " rows of values for ",
          data.rows(), " rows of data");
  check(problem, data, values.cols());
  Decisions decisions(problem, data, values.cols());
  each_decision(problem, data.decisions(), [&](size_t i, Scratch& scratch) {
    act(problem, data, values, i, decisions[i], scratch);
  });
  return decisions;
}

Hindsight::Hindsight(const Problem& problem, const Dataset& data)
    : problem_(&problem),
      data_(&data),
      best_(problem, data, data.targets()),
      least_costs_(data.decisions(), kNaN) {
  check(problem, data, data.targets());
  each_decision(problem, data.decisions(), [&](size_t i, Scratch& scratch) {
    if (!data.complete(i)) return;
    act(problem, data, data.labels, i, best_[i], scratch);
    least_costs_[i] = problem.cost(Instance::of(data, i, data.targets()), scratch.costs, best_[i]);
  });
}

Hindsight::Hindsight(const Hindsight& whole, const Dataset& part, std::span<const size_t> decisions)
    : problem_(whole.problem_), data_(&part), best_(*problem_, part, part.targets()) {
  require(part.decisions() == decisions.size(), "the part has ", part.decisions(),
          " decisions, not ", decisions.size());
  for (size_t i = 0; i < decisions.size(); ++i) {
    std::ranges::copy(whole.best(decisions[i]), best_[i].begin());
    least_costs_.push_back(whole.least_costs_[decisions[i]]);
  }
}

std::vector<double> Hindsight::regrets(const Matrix<double>& predictions) const {
  return std::move(regrets_of_each({&predictions, 1})[0]);
}

std::vector<std::vector<double>> Hindsight::regrets_of_each(
    std::span<const Matrix<double>> predictions) const {
  std::vector<std::vector<double>> results;
  for (const auto& one : predictions) {
    require(one.rows() == data().rows() && one.cols() == data().targets(), "the predictions are ",
            one.rows(), " x ", one.cols(), ", but the labels are ", data().rows(), " x ",
            data().targets());
    results.emplace_back(data().decisions(), kNaN);
  }
  const double sign = problem().sign();
  each_decision(problem(), data().decisions(), [&](size_t i, Scratch& scratch) {
    if (std::isnan(least_costs_[i])) return;
    const auto instance = Instance::of(data(), i, data().targets());
    auto& [costs, decisions] = scratch.each;
    if (costs.cols() != instance.items) {
      scratch.each = {{results.size(), instance.items}, {results.size(), best(i).size()}};
    }
    for (size_t k = 0; k < results.size(); ++k) {
      std::ranges::transform(data().part(predictions[k], i), costs.row(k).begin(),
                             [&](double value) { return sign * value; });
    }
    require_finite(costs);
    problem().minimise_each(instance, costs, decisions);
    to_costs(problem(), data().part(data().labels, i), scratch.truth);
    for (size_t k = 0; k < results.size(); ++k) {
      results[k][i] = problem().cost(instance, scratch.truth, decisions.row(k)) - least_costs_[i];
    }
  });
  return results;
}

double Hindsight::mean(std::span<const double> per_decision) const {
  double sum = 0;
  double weights = 0;
  for (size_t i = 0; i < per_decision.size(); ++i) {
    if (std::isnan(per_decision[i])) continue;
    const double weight = data().decision_weight(i);
    sum += weight * per_decision[i];
    weights += weight;
  }
  return sum / weights;
}

}  // namespace pllf
