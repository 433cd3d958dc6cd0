#include "pllf/loss_memory.hpp"

#include <bit>
#include <cmath>
#include <utility>

#include "losses/pooled_costs.hpp"
#include "pllf/random.hpp"

namespace pllf {
namespace {

// From 0 to 1, and as good as random.
double chance_of(std::span<const double> costs) {
  std::uint64_t state = 0;
  for (const double cost : costs) state = Random(state, std::bit_cast<std::uint64_t>(cost)).bits();
  return Random(state).uniform();
}

}  // namespace

SolutionPool::Key SolutionPool::key_of(const Instance& instance) {
  Key key(instance.known.begin(), instance.known.end());
  key.push_back(static_cast<double>(instance.items));
  return key;
}

const SolutionPool::Solutions& SolutionPool::of(const Instance& instance) const {
  static const Solutions none;
  const auto found = entries_.find(key_of(instance));
  return found == entries_.end() ? none : found->second.solutions;
}

void SolutionPool::offer(const Problem& problem, const Instance& instance,
                         std::span<const double> decision) {
  if (of(instance).size() == kMost) return;
  const double known = problem.cost(instance, std::vector<double>(instance.items), decision);
  const std::scoped_lock lock(offering_);
  offered_[key_of(instance)].emplace(std::vector(decision.begin(), decision.end()), known);
}

void SolutionPool::commit() {
  for (const auto& [key, found] : std::exchange(offered_, {})) {
    auto& [solutions, seen] = entries_[key];
    // In a fixed but scattered order, so that a full pool is no corner of the problem.
    std::vector<std::pair<double, decltype(found.begin())>> order;
    for (auto one = found.begin(); one != found.end(); ++one) {
      order.emplace_back(chance_of(one->first), one);
    }
    std::ranges::stable_sort(order, {}, [](const auto& pair) { return pair.first; });
    for (const auto& [chance, one] : order) {
      if (solutions.size() == kMost) break;
      const auto& [variables, known] = *one;
      std::vector<float> rounded;
      for (const double x : variables) {
        rounded.push_back(std::abs(x) < 1e-9 ? 0 : static_cast<float>(x));
      }
      if (!seen.insert(std::move(rounded)).second) continue;
      solutions.variables.insert(solutions.variables.end(), variables.begin(), variables.end());
      solutions.known_costs.push_back(known);
    }
  }
}

PooledProblem::PooledProblem(const Hindsight& hindsight, Solving solving, bool wanted)
    : problem_(&hindsight.problem()), solving_(std::move(solving)), pooled_(wanted || !exact()) {
  require(problem_->linear(), "this loss needs a problem whose cost is linear in the predictions");
  require(solving_.solved >= 0 && solving_.solved <= 1,
          "the share that is solved must lie between 0 and 1, but it is ", solving_.solved);
  if (!solving_.memory) solving_.memory = std::make_shared<LossMemory>();
  if (!pooled_) return;
  const Dataset& data = hindsight.data();
  evaluating(true, [&] {
    for (size_t i = 0; i < data.decisions(); ++i) {
      if (!data.complete(i)) continue;
      memory().pool.offer(*problem_, Instance::of(data, i, data.targets()), hindsight.best(i));
    }
    return 0;
  });
}

double PooledProblem::evaluating(bool learning, const std::function<double()>& work) const {
  if (!pooled_) return work();
  const std::scoped_lock lock(memory().turn);
  learning_ = learning;
  const double value = work();
  memory().pool.commit();
  return value;
}

void PooledProblem::solve(Minimiser minimiser, const Instance& instance,
                          std::span<const double> costs, std::span<double> decision) const {
  if (!exact() && chance_of(costs) >= solving_.solved) {
    if (const auto& known = memory().pool.of(instance); known.size() > 0) {
      Eigen::Index best = 0;
      costs_in(known, costs).minCoeff(&best);
      std::copy_n(known.variables.begin() + best * std::ssize(decision), decision.size(),
                  decision.begin());
      return;
    }
  }
  (problem_->*minimiser)(instance, costs, decision);
  if (learning_) memory().pool.offer(*problem_, instance, decision);
}

void PooledProblem::minimise(const Instance& instance, std::span<const double> costs,
                             std::span<double> decision) const {
  solve(&Problem::minimise, instance, costs, decision);
}

void PooledProblem::minimise_relaxed(const Instance& instance, std::span<const double> costs,
                                     std::span<double> decision) const {
  solve(&Problem::minimise_relaxed, instance, costs, decision);
}

}  // namespace pllf
