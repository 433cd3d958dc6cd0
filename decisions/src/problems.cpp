#include "pllf/problems.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pllf {
namespace {

bool is_difference(const Instance& instance) { return instance.items == 1 && !instance.grouped; }

}  // namespace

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

}  // namespace pllf
