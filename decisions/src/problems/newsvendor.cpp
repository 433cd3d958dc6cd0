#include "pllf/problems/newsvendor.hpp"

#include <algorithm>
#include <cmath>

#include "pllf/problem_kinds.hpp"

namespace pllf {

void Newsvendor::minimise(const Instance& /*instance*/, std::span<const double> costs,
                          std::span<double> decision) const {
  std::ranges::transform(costs, decision.begin(), [](double d) { return std::max(0.0, d); });
}

double Newsvendor::cost(const Instance& instance, std::span<const double> costs,
                        std::span<const double> decision) const {
  double total = 0;
  for (size_t i = 0; i < costs.size(); ++i) {
    const double unmet = costs[i] - decision[i];
    total +=
        std::max(options_.underage(instance, i) * unmet, -options_.overage(instance, i) * unmet);
  }
  return total;
}

void Newsvendor::check(const Instance& instance) const {
  for (size_t i = 0; i < instance.items; ++i) {
    const double under = options_.underage(instance, i);
    const double over = options_.overage(instance, i);
    require(under >= 0 && over > 0 && std::isfinite(under + over),
            "the underage cost must be 0 or more and the overage cost positive, but they are ",
            under, " and ", over);
  }
}

std::optional<MissCosts> Newsvendor::miss_costs(const Instance& instance, size_t item) const {
  return MissCosts{options_.underage(instance, item), options_.overage(instance, item)};
}

template <>
ProblemKind describe_problem<Newsvendor>() {
  using enum ProblemOption::Type;
  return {
      .name = "newsvendor",
      .python_name = "Newsvendor",
      .help = "Orders a quantity of each item, with a cost per unit too few and per unit too many.",
      .options = {{"underage", per_item, "the cost of a unit too few"},
                  {"overage", per_item, "the cost of a unit too many"}},
      .make = [](ProblemArguments& given) -> std::unique_ptr<Problem> {
        return std::make_unique<Newsvendor>(
            Newsvendor::Options{given.per_item("underage"), given.per_item("overage")});
      },
      .action = "orders a quantity of each item, whose demand is the target",
      .terms = "A unit too few costs {underage}; a unit too many costs {overage}",
      .under_cost = "underage",
      .over_cost = "overage"};
}

}  // namespace pllf
