#include "pllf/problem_kinds.hpp"

#include <array>

namespace pllf {

// One line for each file in `problems/`.
// clang-format off
constexpr std::array kDescriptions{
    describe_problem<class Choice>,
    describe_problem<class TopK>,
    describe_problem<class ShortestPath>,
    describe_problem<class Tour>,
    describe_problem<class Knapsack>,
    describe_problem<class Newsvendor>,
    describe_problem<class Portfolio>,
    describe_problem<class LinearProgram>,
    describe_problem<class CustomProblem>,
};
// clang-format on

const std::vector<ProblemKind>& problem_kinds() {
  static const auto kinds = [] {
    std::vector<ProblemKind> all;
    for (const auto describe : kDescriptions) all.push_back(describe());
    return all;
  }();
  return kinds;
}

const ProblemKind& problem_kind(std::string_view name) {
  const auto found = std::ranges::find(problem_kinds(), name, &ProblemKind::name);
  require(found != problem_kinds().end(), "there is no problem \"", name, '"');
  return *found;
}

const ProblemOption* find_problem_option(std::string_view name) {
  for (const ProblemKind& kind : problem_kinds()) {
    const auto found = std::ranges::find(kind.options, name, &ProblemOption::name);
    if (found != kind.options.end()) return &*found;
  }
  return nullptr;
}

std::vector<std::string> items_taken(const Problem& /*problem*/, const Instance& /*instance*/,
                                     std::span<const double> decision,
                                     std::span<const std::string_view> items) {
  std::vector<std::string> taken;
  for (size_t k = 0; k < items.size(); ++k) {
    if (decision[k] != 0) taken.emplace_back(items[k]);
  }
  return taken;
}

}  // namespace pllf
