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
#include "pllf/random.hpp"
#include "pllf/recipe_file.hpp"
#include "pllf/shape_search.hpp"
#include "pllf/summary.hpp"
#include "pllf/tune.hpp"
#include "studies.hpp"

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

// A dispatcher for several searches of the same rows, which makes each fit that they share once.
class SharedFits {
 public:
  void operator()(const JobBatch& batch) {
    for (size_t j = 0; j < batch.size; ++j) {
      const auto [entry, fresh] = results_.try_emplace(
          {RecipeFile::to_json({{batch.jobs[j].candidate}}).dump(), batch.jobs[j].split});
      if (fresh) entry->second = batch.compute(j);
      batch.accept(j, entry->second);
    }
  }

 private:
  std::map<std::pair<std::string, size_t>, JobResult> results_;
};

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
  struct Way {
    std::string name;
    std::function<void(TuneOptions&)> change = [](TuneOptions&) {};
    std::string without = {};  // A learner.
  };
  const std::vector<Way> ways{
      {"All"},
      {"Squared error only", [](auto& o) { o.losses = {{LossKind::squared}}; }},
      {"No log link", [](auto& o) { o.log_link = false; }},
      {"No long view", [](auto& o) { o.derived.stacked = false; }},
      {"No group features", [](auto& o) { o.derived.groups = false; }},
      {"No indicators", [](auto& o) { o.derived.codes = false; }},
      {"No ridge start", [](auto& o) { o.from_pilot = false; }},
      {"No averaging", [](auto& o) { o.members = 1; }},
      {.name = "No forest", .without = "forest"},
      {.name = "No boosting", .without = "boosted"},
      {.name = "No networks", .without = "networks"}};
  std::vector<std::string> names;
  for (const auto& way : ways) names.push_back(way.name);
  print_contest(
      names, cases, seeds, [&](const Dataset& data, const Hindsight& judge, std::uint64_t seed) {
        SharedFits shared;
        const Learners all = search_learners("auto", data);
        std::vector<double> regrets;
        for (const Way& way : ways) {
          TuneOptions options{.seed = seed, .dispatcher = std::ref(shared)};
          way.change(options);
          Learners learners = all;
          std::erase_if(learners,
                        [&](const auto& learner) { return learner->name() == way.without; });
          regrets.push_back(judge.regret(
              tune(data, judge.problem(), learners, options).predictor.predict(judge.data())));
        }
        return regrets;
      });
}

void study_restraint(size_t seeds) {
  struct Setting {
    const char* name;
    size_t items, decisions;
    double signal;  // The deviation of an item's mean, beside noise of 1.
  };
  // A signal s removes s / sqrt(1 + s^2) of the regret.
  const double third = std::sqrt(1.0 / 8);
  print_header({"Features", "Items", "Decisions", "Reported over true regret", "True gain",
                "Any gain claimed", "Claimed over squared error", "Interval covers the true gain"});
  for (const auto& [name, items, decisions, signal] :
       {Setting{"Noise", 2, 100, 0}, Setting{"Noise", 2, 300, 0}, Setting{"Noise", 5, 300, 0},
        Setting{"Linear", 2, 300, third}, Setting{"Linear", 3, 300, third},
        Setting{"Linear", 5, 300, third}}) {
    const auto draw = [&](size_t rows, Random& random) {
      Matrix<float> x(rows, 5);
      Matrix<double> costs(rows, items);
      for (float& value : x) value = static_cast<float>(random.normal());
      for (size_t i = 0; i < costs.size(); ++i) {
        costs[i] = 10 + signal * x(i / items, i % items) + random.normal();
      }
      return Dataset{.features = x, .labels = costs};
    };
    Random source(items);
    const Dataset fresh = draw(50'000, source);
    const Choice problem;
    const Hindsight judge(problem, fresh);
    const double blind = judge.regret({fresh.rows(), items});
    const auto runs = run_all(concat(items, " items"), seeds, [&](size_t seed) {
      Random random(seed, items + decisions);
      const Dataset data = draw(decisions, random);
      const Tuned tuned = tune(data, problem, search_learners("auto", data), {.seed = seed});
      const double truth = judge.regret(tuned.predictor.predict(fresh));
      const double true_gain = signal > 0 ? blind - truth : 0;
      const auto claims = baselines(tuned.summary);
      const Estimate& gain = tuned.summary.no_features.gain;
      return std::array{
          tuned.summary.regret.mean, truth, claims.at(0).beaten || claims.at(1).beaten ? 1.0 : 0,
          claims.at(0).beaten ? 1.0 : 0, gain.low <= true_gain && true_gain <= gain.high ? 1.0 : 0};
    });
    std::array<double, 5> sums{};
    for (const auto& run : runs) std::ranges::transform(sums, run, sums.begin(), std::plus());
    const auto count = [&](size_t k) { return concat(sums.at(k), " of ", seeds); };
    print_row({name, concat(items), concat(decisions), fixed(sums[0] / sums[1], 3),
               fixed(100 * (1 - sums[1] / static_cast<double>(seeds) / blind), 1) + '%', count(2),
               count(3), count(4)});
  }
}

}  // namespace pllf::experiments
