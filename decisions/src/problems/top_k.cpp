#include "pllf/problems/top_k.hpp"

#include <algorithm>
#include <cmath>

#include "pllf/problem_kinds.hpp"

namespace pllf {

void TopK::minimise(const Instance& instance, std::span<const double> costs,
                    std::span<double> decision) const {
  const auto k = static_cast<size_t>(options_.k(instance));
  std::ranges::fill(decision, 0);
  if (k == 0) return;
  if (k == 1) {
    decision[std::ranges::min_element(costs) - costs.begin()] = 1;
    return;
  }
  thread_local std::vector<double> sorted;
  sorted.assign(costs.begin(), costs.end());
  std::ranges::nth_element(sorted, sorted.begin() + static_cast<std::ptrdiff_t>(k - 1));
  const double last = sorted[k - 1];
  size_t taken = 0;
  for (size_t i = 0; i < costs.size(); ++i) {
    const bool take = costs[i] < last;
    decision[i] = static_cast<double>(take);
    taken += static_cast<size_t>(take);
  }
  for (size_t i = 0; i < costs.size() && taken < k; ++i) {
    if (costs[i] != last) continue;
    decision[i] = 1;
    ++taken;
  }
}

void TopK::check(const Instance& instance) const {
  const double k = options_.k(instance);
  require(k >= 0 && k == std::floor(k), "k must be a whole number, 0 or more, but it is ", k);
  require(k > 0 || !options_.k.constant(), "k is 0, which leaves nothing to decide");
  require(k <= static_cast<double>(instance.items), "k is ", k, ", but there are only ",
          instance.items, " items");
}

Matrix<double> TopK::blind_directions(const Instance& instance) const {
  const auto k = static_cast<size_t>(options_.k(instance));
  const size_t items = instance.items;
  if (k == 0 || k == items) return Problem::blind_directions(instance);
  return {1, items, std::vector(items, 1 / std::sqrt(static_cast<double>(items)))};
}

template <>
ProblemKind describe_problem<TopK>() {
  using enum ProblemOption::Type;
  return {.name = "top-k",
          .python_name = "TopK",
          .help = "Takes the k cheapest items.",
          .options = {{"k", number, "how many items to take"}, kMaximize},
          .make = [](ProblemArguments& given) -> std::unique_ptr<Problem> {
            return std::make_unique<TopK>(TopK::Options{given.number("k"), given.flag("maximize")});
          },
          .action = "takes the k items of {best} value",
          .terms = "k is {k}",
          .column = "items",
          .words = items_taken};
}

}  // namespace pllf
