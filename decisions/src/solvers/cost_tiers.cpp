// Split the costs at a gap into `large` and `small`, and take 0 < t < 1. A decision that minimises
// both `small + t large` and `large` also minimises `small + large`, which is the first plus
// (1 - t) times the second.

#include "solvers/cost_tiers.hpp"

namespace pllf {
namespace {

constexpr int kNarrowGap = 13;  // In powers of two, so that narrowing rounds nothing.

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): once per gap.
bool solve_in_tiers(std::span<const double> costs, std::span<double> decision, const Solve& solve,
                    const AtBest& at_best) {
  std::vector<double> sizes;
  for (const double cost : costs) {
    if (cost != 0) sizes.push_back(std::abs(cost));
  }
  std::ranges::sort(sizes, std::greater());
  const auto gap = std::ranges::adjacent_find(
      sizes, [](double above, double below) { return above > kWidestSpread * below; });
  if (gap == sizes.end() || std::isinf(sizes[0])) return solve(costs, decision);

  const int shift = std::ilogb(gap[1]) + kNarrowGap - std::ilogb(gap[0]);
  std::vector<double> eased(costs.begin(), costs.end());
  std::vector<double> large(costs.size());
  for (size_t j = 0; j < costs.size(); ++j) {
    if (std::abs(costs[j]) >= gap[0]) large[j] = eased[j] = std::ldexp(costs[j], shift);
  }
  const auto minimises_large = [&] {
    bool plainly = at_best != nullptr;
    for (size_t j = 0; plainly && j < large.size(); ++j) {
      plainly = large[j] == 0 || at_best(j, large[j], decision[j]);
    }
    if (plainly) return true;
    std::vector<double> best(decision.size());
    if (!solve(large, best)) return false;
    double excess = 0;
    double size = 0;
    for (size_t j = 0; j < large.size(); ++j) {
      excess += large[j] * (decision[j] - best[j]);
      if (decision[j] != best[j]) size += std::abs(large[j] * best[j]);
    }
    return excess <= 1e-14 * size;
  };
  return (solve_in_tiers(eased, decision, solve, at_best) && minimises_large()) ||
         solve(costs, decision);
}

}  // namespace pllf
