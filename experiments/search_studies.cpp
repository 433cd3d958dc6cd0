// The studies on cases use training rows alone: they fit on the first two thirds and judge on the
// last, and then the other way round. A design can so be chosen without a look at any test set.

#include <array>
#include <cmath>

#include "case.hpp"
#include "driver.hpp"
#include "pllf/ga.hpp"
#include "pllf/learners.hpp"
#include "pllf/piecewise.hpp"
#include "pllf/problems.hpp"
#include "pllf/shape_search.hpp"
#include "pllf/tune.hpp"
#include "studies.hpp"
#include "synthetic.hpp"

namespace pllf::experiments {
namespace {

// Regrets of several ways to fit on one dataset, judged by a hindsight of another.
using Contest =
    std::function<std::vector<double>(const Dataset&, const Hindsight&, std::uint64_t seed)>;

// Prints each way's regret relative to the first's.
void print_contest(const std::vector<std::string>& ways, const Folders& cases, size_t seeds,
                   const Contest& contest) {
  std::vector<std::string> header{"Case"};
  header.insert(header.end(), ways.begin() + 1, ways.end());
  print_header(header);
  const auto print = [](const std::string& name, const std::vector<double>& logs) {
    std::vector<std::string> cells{name};
    for (const double value : std::span(logs).subspan(1)) {
      cells.push_back(fixed(std::exp(value - logs[0]), 3));
    }
    print_row(cells);
  };
  std::vector<double> overall(ways.size());
  for (const auto& folder : cases) {
    const Case given(folder);
    const size_t total = given.training().decisions();
    const auto runs = run_all(given.name, 2 * seeds, [&](size_t i) {
      const size_t cut = i % 2 == 0 ? total - total / 3 : total / 3;
      const std::array parts{given.training().select(index_range(0, cut)),
                             given.training().select(index_range(cut, total))};
      return contest(parts.at(i % 2), Hindsight(given.problem(), parts.at(1 - i % 2)), i / 2);
    });
    std::vector<double> logs(ways.size());
    for (size_t k = 0; k < ways.size(); ++k) {
      for (const auto& run : runs) logs[k] += std::log(run[k]) / static_cast<double>(runs.size());
      overall[k] += logs[k] / static_cast<double>(cases.size());
    }
    print(given.name, logs);
  }
  print("Geometric mean", overall);
}

// Each search gets the same folds, learner and breakpoints, and nine losses to try.
std::vector<double> slope_contest(const Dataset& data, const Hindsight& judge, std::uint64_t seed) {
  const Problem& problem = judge.problem();
  const auto learner =
      make_learner("linear", {{"penalties", "0.03"}, {"exact", "false"}, {"iterations", "30"}});
  const auto fit = [&](const Dataset& rows, const Loss& loss) {
    return learner->fit(rows.features, PiecewiseLoss(rows, loss));
  };
  const SquaredError squared(data);
  const auto pilot = learner->fit(data.features, squared)->predict(data.features);
  const double spread =
      std::sqrt(2 * squared.evaluate({.predictions = pilot}) / static_cast<double>(pilot.size()));

  const Hindsight hindsight(problem, data);
  const auto out_of_fold = [&](const Loss& loss) {
    Matrix<double> predictions = pilot;
    for (const Fold& fold : contiguous_folds(data)) {
      const auto part =
          fit(data.select(fold.training), loss)->predict(data.select(fold.validation).features);
      std::ranges::copy(part, predictions.row(data.first_row(fold.validation[0])).begin());
    }
    return hindsight.regrets(predictions);
  };
  const auto shapes = shape_design();
  std::vector<std::vector<double>> series;
  for (const SlopeShape shape : shapes) series.push_back(out_of_fold(shape.loss(spread)));
  const auto evolved = [&](const GaOptions& options) {
    const auto regret = [&](const Loss& loss) { return hindsight.mean(out_of_fold(loss)); };
    return evolve(SlopeShape().loss(spread).breakpoints(), regret, seed, options).best;
  };

  std::vector<double> regrets;
  for (const Loss& loss : {Loss::absolute(), best_shape(series).loss(spread),
                           evolved({.population = 6, .generations = 4, .crossover_rate = 0.34})}) {
    regrets.push_back(judge.regret(fit(data, loss)->predict(judge.data().features)));
  }
  return regrets;
}

}  // namespace

void study_slopes(const Folders& cases, size_t seeds) {
  print_contest({"Absolute error", "Fitted quadratic", "GA"}, cases, seeds, slope_contest);
}

void study_ablation(const Folders& cases, size_t seeds) {
  const std::vector<std::pair<std::string, TuneOptions>> ways{
      {"All", {}},
      {"Squared error only", {.losses = {{LossKind::squared}}}},
      {"No log link", {.log_link = false}},
      {"No group features", {.derived = {.logs = true, .codes = true}}},
      {"No indicators", {.derived = {.logs = true, .groups = true}}},
      {"No ridge start", {.from_pilot = false}},
      {"Full capacity", {.stages = false}},
      {"No averaging", {.members = 1}}};
  std::vector<std::string> names;
  for (const auto& way : ways) names.push_back(way.first);
  print_contest(
      names, cases, seeds, [&](const Dataset& data, const Hindsight& judge, std::uint64_t seed) {
        std::vector<double> regrets;
        for (auto [name, options] : ways) {
          options.seed = seed;
          const Tuned tuned = tune(data, judge.problem(), search_learners("auto", data), options);
          regrets.push_back(judge.regret(tuned.predictor.predict(judge.data())));
        }
        return regrets;
      });
}

void study_restraint(size_t seeds) {
  print_header({"Linear means with normal noise", "Gain claimed", "Squared error left"});
  for (const size_t items : {2, 5}) {
    const auto summaries = run_all(concat(items, " items"), seeds, [&](size_t seed) {
      Random random(seed, items);
      LinearWorld world =
          random_world(4, items, random, [](Random& source) { return source.normal(); });
      world.level = 10;
      const Dataset data = world.draw(800, random).data;
      return tune(data, Choice(), search_learners("auto", data), {.seed = seed}).summary;
    });
    const auto claimed = std::ranges::count_if(summaries, [](const TuneSummary& s) {
      return !s.kept_baseline && s.squared_error && s.squared_error->gain.low > 0;
    });
    const auto left = std::ranges::count(summaries, false, &TuneSummary::kept_baseline);
    print_row({concat(items, " items, 800 decisions"), concat(claimed, " of ", seeds),
               concat(left, " of ", seeds)});
  }
}

}  // namespace pllf::experiments
