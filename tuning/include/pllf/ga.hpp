#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "pllf/jobs.hpp"
#include "pllf/loss.hpp"
#include "pllf/validation.hpp"

namespace pllf {

/// The defaults are those of Hong and others (2025), Table 2.
struct GaOptions {
  size_t population = 40;
  size_t generations = 15;
  double crossover_rate = 0.7;
  double mutation_rate = 0.1;
  double mutation_scale = 0.5;
  double mutation_decay = 1.5;
  size_t tournament = 3;

  size_t offspring() const;
  /// Survivors keep their fitness, so this is the number of losses that are tried.
  size_t fits() const { return population + (generations - 1) * offspring(); }
};

struct GaResult {
  Loss best;
  std::vector<double> history;  ///< The least regret after each generation.
};

/// The paper's genetic algorithm over the slopes for these breakpoints. `regret` is called from
/// several threads at once; the result does not depend on how many.
GaResult evolve(const std::vector<double>& breakpoints,
                const std::function<double(const Loss&)>& regret, std::uint64_t seed,
                const GaOptions& options = {}, const ProgressCallback& progress = {},
                const Dispatcher& dispatcher = {});

/// The same, for a function that gives the regrets of a whole generation's new losses.
GaResult evolve_generations(
    const std::vector<double>& breakpoints,
    const std::function<std::vector<double>(const std::vector<Loss>&)>& regrets, std::uint64_t seed,
    const GaOptions& options = {});

/// The paper's breakpoints, for residuals of this standard deviation. Its own were of 75.
std::vector<double> paper_breakpoints(double deviation = 75);

}  // namespace pllf
