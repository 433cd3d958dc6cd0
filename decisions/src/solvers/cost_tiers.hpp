#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

/// Costs of very different sizes, such as a prohibitive one beside ordinary ones. A solver tells
/// decisions apart to about 1e-12 of the largest cost, which may be more than the others come to.
namespace pllf {

/// Costs that differ by up to this factor are safe to solve together.
inline constexpr double kWidestSpread = 0x1p17;

/// Whether some cost other than 0 is too small beside the largest.
inline bool widely_spread(std::span<const double> costs) {
  // As integers, which order like the sizes and are quicker to compare. A 0 wraps around.
  std::uint64_t most = 0;
  std::uint64_t least = -1;
  for (const double cost : costs) {
    const auto size = std::bit_cast<std::uint64_t>(cost) << 1U;
    most = std::max(most, size);
    least = std::min(least, size - 1);
  }
  return std::bit_cast<double>(most >> 1U) >
         kWidestSpread * std::bit_cast<double>((least + 1) >> 1U);
}

/// Writes a decision of least cost and returns true, or returns false.
using Solve = std::function<bool(std::span<const double> costs, std::span<double> decision)>;
/// Whether a variable with this cost could have no cheaper value. False is always safe.
using AtBest = std::function<bool(size_t variable, double cost, double value)>;

/// Calls `solve` with each wide gap between the costs' sizes narrowed, where that provably leaves
/// the best decision the same.
bool solve_in_tiers(std::span<const double> costs, std::span<double> decision, const Solve& solve,
                    const AtBest& at_best = {});

/// The same for a quick solver that always succeeds or throws.
void minimise_in_tiers(std::span<const double> costs, std::span<double> decision, auto minimise) {
  if (!widely_spread(costs)) {
    minimise(costs, decision);
    return;
  }
  solve_in_tiers(costs, decision, [&](auto eased, auto result) {
    minimise(eased, result);
    return true;
  });
}

}  // namespace pllf
