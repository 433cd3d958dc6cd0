#include "pllf/ga.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <numeric>

#include "pllf/random.hpp"

namespace pllf {
namespace {

struct Individual {
  std::vector<double> sizes;  // Of the slopes; their signs follow from the breakpoints.
  double regret = 0;
};

Loss to_loss(const std::vector<double>& breakpoints, std::vector<double> sizes) {
  for (size_t i = 0; i < breakpoints.size() && breakpoints[i] <= 0; ++i) sizes[i] = -sizes[i];
  return Loss({.breakpoints = breakpoints, .slopes = std::move(sizes)});
}

// `ranked` is sorted best first, so a tournament is won by its lowest position.
std::vector<Individual> breed(const std::vector<Individual>& ranked, size_t generation,
                              const GaOptions& options, Random& random) {
  std::vector<size_t> pool(ranked.size(), ranked.size());
  for (size_t& winner : pool) {
    for (size_t k = 0; k < options.tournament; ++k) {
      winner = std::min(winner, random.below(ranked.size()));
    }
  }
  const double cooled =
      std::pow(1 - static_cast<double>(generation) / static_cast<double>(options.generations),
               options.mutation_decay);

  std::vector<Individual> children(options.offspring());
  for (auto& [child, regret] : children) {
    const size_t first = random.below(pool.size());
    const size_t second = (first + 1 + random.below(pool.size() - 1)) % pool.size();
    const double share = random.uniform();
    std::ranges::transform(ranked[pool[first]].sizes, ranked[pool[second]].sizes,
                           std::back_inserter(child),
                           [&](double a, double b) { return share * a + (1 - share) * b; });
    const double norm =
        std::sqrt(std::inner_product(child.begin(), child.end(), child.begin(), 0.0));
    for (double& size : child) {
      if (random.uniform() >= options.mutation_rate) continue;
      double mutated = 0;
      while (mutated <= 0) {
        mutated = size + options.mutation_scale * norm * cooled * random.normal();
      }
      size = mutated;
    }
  }
  return children;
}

}  // namespace

size_t GaOptions::offspring() const {
  // The 1e-9 keeps a product such as 0.7 * 20 from falling just under its whole number.
  return static_cast<size_t>(crossover_rate * static_cast<double>(population) / 2 + 1e-9);
}

std::vector<double> paper_breakpoints(double deviation) {
  std::vector<double> breakpoints{-150, -100, -70, -50, -10, 0, 10, 20, 40, 60, 90, 160};
  for (double& t : breakpoints) t *= deviation / 75;
  return breakpoints;
}

GaResult evolve_generations(
    const std::vector<double>& breakpoints,
    const std::function<std::vector<double>(const std::vector<Loss>&)>& regrets, std::uint64_t seed,
    const GaOptions& options) {
  require(options.population >= 2 && options.generations >= 1 && options.tournament >= 1 &&
              options.crossover_rate >= 0 && options.crossover_rate <= 1 &&
              options.mutation_scale >= 0 && options.mutation_decay >= 0,
          "the GA needs a population of 2 or more, a generation, a tournament, a crossover rate "
          "from 0 to 1, and a mutation scale and decay of 0 or more");
  Random random(seed);
  std::vector<Individual> untried(options.population);
  for (auto& individual : untried) {
    for (size_t i = 0; i <= breakpoints.size(); ++i) {
      individual.sizes.push_back(random.uniform(0.1, 2));
    }
  }

  std::vector<Individual> population;
  std::vector<double> history;
  for (size_t generation = 1; generation <= options.generations; ++generation) {
    std::vector<Loss> losses;
    for (const auto& one : untried) losses.push_back(to_loss(breakpoints, one.sizes));
    const auto found = regrets(losses);
    require(found.size() == losses.size(), "there are ", found.size(), " regrets for ",
            losses.size(), " losses");
    for (size_t i = 0; i < untried.size(); ++i) {
      untried[i].regret = found[i];
      require(!std::isnan(found[i]), "a candidate's regret is not a number");
    }
    population.resize(options.population - untried.size());
    population.insert(population.end(), untried.begin(), untried.end());
    std::ranges::stable_sort(population, {}, &Individual::regret);
    history.push_back(population.front().regret);
    untried = breed(population, generation, options, random);
  }
  return {to_loss(breakpoints, population.front().sizes), history};
}

GaResult evolve(const std::vector<double>& breakpoints,
                const std::function<double(const Loss&)>& regret, std::uint64_t seed,
                const GaOptions& options, const ProgressCallback& progress,
                const Dispatcher& dispatcher) {
  std::mutex reporting;
  Progress state{0, std::numeric_limits<double>::infinity()};
  const auto regrets = [&](const std::vector<Loss>& losses) {
    std::vector<double> found(losses.size());
    const auto compute = [&](size_t i) { return JobResult{{regret(losses[i])}}; };
    const auto accept = [&](size_t i, const JobResult& result) {
      found[i] = result.scores.at(0);
      const std::scoped_lock lock(reporting);
      state.done += 1 / static_cast<double>(options.fits());
      state.best_regret = std::min(state.best_regret, found[i]);
      if (progress) progress(state);
    };
    dispatch(dispatcher, {losses.size(), {}, compute, accept});
    return found;
  };
  return evolve_generations(breakpoints, regrets, seed, options);
}

}  // namespace pllf
