#include "pllf/problems/custom.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "pllf/problem_kinds.hpp"

namespace pllf {

CustomProblem::CustomProblem(Options options) : options_(std::move(options)) {
  require(options_.solve != nullptr, "a custom problem needs a solve function");
}

std::vector<double> CustomProblem::values(std::span<const double> costs) const {
  std::vector<double> result(costs.begin(), costs.end());
  for (double& value : result) value *= sign();
  return result;
}

std::unique_lock<std::mutex> CustomProblem::turn() const {
  return options_.thread_safe ? std::unique_lock<std::mutex>() : std::unique_lock(mutex_);
}

void CustomProblem::minimise(const Instance& instance, std::span<const double> costs,
                             std::span<double> decision) const {
  const auto lock = turn();
  const auto solved = options_.solve(instance, values(costs));
  require(solved.size() == decision.size(), "the solver returned ", solved.size(), " numbers for ",
          decision.size(), " items");
  require(std::ranges::all_of(solved, [](double w) { return std::isfinite(w); }),
          "the solver returned a number that is not finite");
  std::ranges::copy(solved, decision.begin());
}

double CustomProblem::cost(const Instance& instance, std::span<const double> costs,
                           std::span<const double> decision) const {
  if (linear()) return Problem::cost(instance, costs, decision);
  const auto lock = turn();
  const double result = options_.cost(instance, values(costs), decision);
  require(std::isfinite(result), "the cost function returned ", result);
  return sign() * result;
}

template <>
ProblemKind describe_problem<CustomProblem>() {
  return {.name = "custom",
          .python_name = "CustomProblem",
          .help = "Your own solver.",
          .options = {kMaximize},
          .action = "is made by your own solver"};
}

}  // namespace pllf
