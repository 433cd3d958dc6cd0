#include "pllf/problems/choice.hpp"

#include "pllf/problem_kinds.hpp"

namespace pllf {
namespace {

bool is_difference(const Instance& instance) { return instance.items == 1 && !instance.grouped; }

}  // namespace

void Choice::minimise(const Instance& instance, std::span<const double> costs,
                      std::span<double> decision) const {
  if (is_difference(instance)) {
    decision[0] = costs[0] < 0 ? 1 : 0;
  } else {
    TopK::minimise(instance, costs, decision);
  }
}

Matrix<double> Choice::blind_directions(const Instance& instance) const {
  return is_difference(instance) ? Matrix<double>() : TopK::blind_directions(instance);
}

template <>
ProblemKind describe_problem<Choice>() {
  return {
      .name = "choice",
      .python_name = "Choice",
      .help =
          "Takes the cheapest item. A single target is the first option's cost less the second's.",
      .options = {kMaximize},
      .make = [](ProblemArguments& given) -> std::unique_ptr<Problem> {
        return std::make_unique<Choice>(Choice::Options{given.flag("maximize")});
      },
      .action = "takes the one item of {best} value",
      .lone_action =
          "takes whichever of two options has the {best} value, given the first's less the "
          "second's",
      .column = "choice",
      .words =
          [](const Problem& problem, const Instance& instance, auto decision, auto items) {
            if (!is_difference(instance)) return items_taken(problem, instance, decision, items);
            return std::vector<std::string>{decision[0] != 0 ? "first" : "second"};
          }};
}

}  // namespace pllf
