// Reruns the experiment of Hong, Jia, Tian, Liu and Wang (2025).

#include "pllf/paper.hpp"

#include <CLI/CLI.hpp>

#include "adapters.hpp"
#include "driver.hpp"
#include "figure.hpp"
#include "pllf/csv_output.hpp"
#include "pllf/files.hpp"
#include "pllf/learners.hpp"
#include "pllf/problems.hpp"
#include "pllf/regret.hpp"
#include "pllf/tune.hpp"

namespace pllf::experiments {
namespace {

struct Plan {
  std::vector<std::string> models{"linear", "xgboost", "mlp"};
  std::string method = "paper";
  bool adapters = false;
  size_t seeds = 3;
  std::vector<PaperSetting> settings = PaperSetting::all();
  std::filesystem::path out = "paper-results";
};

struct Regrets {
  double ours = 0, squared = 0, floor = 0;

  // The paper's equation 17, in percent.
  double gain() const { return 100 * (1 - ours / squared); }
  double floor_gain() const { return 100 * (1 - floor / squared); }
};

struct Run {
  Regrets fresh;  // On 20,000 rows.
  Regrets small;  // On the paper's 200.
  std::optional<GaResult> ga;
};

Run run_once(const Plan& plan, const std::string& model, size_t setting, std::uint64_t seed) {
  Random random(seed, setting);
  const LinearWorld world = plan.settings[setting].world(random);
  const Dataset history = world.draw(800, random).data;
  const Choice problem;
  // The paper mentions no scaling of its targets.
  const auto learner = plan.adapters    ? through_adapter(model)
                       : model == "mlp" ? make_learner(model, {{"target_size", "0"}})
                                        : paper_learner(model);

  Predictor ours;
  Predictor squared;
  std::optional<GaResult> ga;
  if (plan.method == "paper") {
    const auto search =
        search_paper(history.select(index_range(0, 560)), history.select(index_range(560, 800)),
                     problem, learner, {.seed = seed, .breakpoint_scale = 1});
    ga = search.ga;
    ours = search.tuned;
    squared = search.squared;
  } else {
    ours = tune(history, problem, search_learners(model, history), {.seed = seed}).predictor;
    squared = refit({.members = {{.learner = learner}}, .seed = seed}, history, problem);
  }
  const auto on = [&](size_t rows) {
    const Sample test = world.draw(rows, random);
    const Hindsight hindsight(problem, test.data);
    return Regrets{hindsight.regret(ours.predict(test.data)),
                   hindsight.regret(squared.predict(test.data)), hindsight.regret(test.mean)};
  };
  return {.fresh = on(20'000), .small = on(200), .ga = ga};
}

// One row for each slope, and one for each generation. `runs` is [setting][seed].
void save_searches(const Plan& plan, const std::string& model, std::span<const Run> runs) {
  std::vector<double> slopes;
  std::vector<double> history;
  for (size_t i = 0; i < runs.size(); ++i) {
    const auto& ga = runs[i].ga;
    if (!ga) return;
    const PaperSetting& setting = plan.settings[i / plan.seeds];
    const auto add = [&](std::vector<double>& cells, double first, double second) {
      cells.insert(cells.end(),
                   {static_cast<double>(setting.features), setting.noise_ratio,
                    setting.informative_share, static_cast<double>(i % plan.seeds), first, second});
    };
    const auto& ends = ga->best.breakpoints();
    for (size_t k = 0; k <= ends.size(); ++k) {
      add(slopes, k < ends.size() ? ends[k] : std::nan(""), ga->best.slopes()[k]);
    }
    for (size_t k = 0; k < ga->history.size(); ++k) {
      add(history, static_cast<double>(k + 1), ga->history[k]);
    }
  }
  const auto save = [&](const char* ending, const char* first, const char* second, auto& cells) {
    const std::vector<std::string> names{"features", "noise_ratio", "informative_share",
                                         "seed",     first,         second};
    const Matrix<double> table(cells.size() / names.size(), names.size(), cells);
    write_csv([&](const auto& put) { put(to_columns(names, table)); }, plan.out / (model + ending));
  };
  save("-slopes.csv", "up_to", "slope", slopes);
  save("-history.csv", "generation", "validation_regret", history);
}

void report(const Plan& plan, const std::string& model, std::span<const Run> runs,
            std::ostream& summary) {
  const auto count = static_cast<double>(plan.settings.size());
  std::vector<double> fresh(plan.seeds);
  std::vector<double> small(plan.seeds);
  std::vector<double> floors(plan.seeds);
  std::vector<Bar> bars;
  std::vector<double> cells;
  for (size_t k = 0; k < plan.settings.size(); ++k) {
    const PaperSetting& setting = plan.settings[k];
    std::vector<double> gains;
    double floor = 0;
    for (size_t seed = 0; seed < plan.seeds; ++seed) {
      const Run& run = runs[k * plan.seeds + seed];
      fresh[seed] += gains.emplace_back(run.fresh.gain()) / count;
      small[seed] += run.small.gain() / count;
      floors[seed] += run.fresh.floor_gain() / count;
      floor += run.fresh.floor_gain() / static_cast<double>(plan.seeds);
      cells.insert(cells.end(), {static_cast<double>(setting.features), setting.noise_ratio,
                                 setting.informative_share, static_cast<double>(seed),
                                 run.fresh.ours, run.fresh.squared, run.fresh.floor, run.small.ours,
                                 run.small.squared, run.small.floor});
    }
    bars.push_back({setting, independent_mean(gains), floor});
  }

  struct Claim {
    const char* words;
    std::optional<double> average;
  };
  const std::map<std::string, Claim> claims{
      {"linear", {"gains in some settings", {}}},
      {"xgboost", {"20-30% in most settings, and 5% in general", 5}},
      {"mlp", {"23%, with 36 wins of 45", 23}}};
  const Claim& claim = claims.at(model);
  const auto wins = std::ranges::count_if(bars, [](const Bar& bar) { return bar.ours.mean > 0; });
  print_row({model, claim.words, plus_minus(fresh, 1) + "%", concat(wins, " of ", bars.size()),
             plus_minus(small, 1) + "%", plus_minus(floors, 1) + "%"},
            summary);

  const std::vector<std::string> names{
      "features",           "noise_ratio",     "informative_share", "seed",
      "pllf_regret",        "squared_regret",  "floor_regret",      "pllf_regret_200",
      "squared_regret_200", "floor_regret_200"};
  write_csv([&](const auto& put) { put(to_columns(names, {runs.size(), names.size(), cells})); },
            plan.out / (model + ".csv"));
  write_file(plan.out / (model + ".svg"),
             draw_figure("Less regret than squared error: " + model, bars, claim.average));
  save_searches(plan, model, runs);
}

int run(int argc, char** argv) {
  Plan plan;
  CLI::App app(
      "Rerun the 45 settings of Hong and others (2025), and write a summary and, per model, the "
      "regrets, the tuned slopes, the GA's history and a figure.");
  auto* models =
      app.add_option("--models", plan.models)->check(CLI::IsMember({"linear", "xgboost", "mlp"}));
  app.add_option("--method", plan.method, "The paper's GA, or the default search")
      ->check(CLI::IsMember({"paper", "auto"}));
  app.add_flag("--adapters", plan.adapters,
               "Train by LibTorch's autograd and on XGBoost's plain handles, as a user would");
  auto* seeds =
      app.add_option("--seeds", plan.seeds, "How many (default: 3)")->check(CLI::Range(1, 1000));
  app.add_option("--out", plan.out, "The folder to write (default: paper-results)");
  app.add_flag_callback(
         "--quick",
         [&] {
           plan.settings = {{1, 0.5, 1}, {3, 1, 0.8}, {5, 2, 0.6}};
           plan.seeds = 2;
         },
         "Three settings and two seeds")
      ->excludes(seeds);
  CLI11_PARSE(app, argc, argv);

  require(!plan.adapters || plan.method == "paper", "--adapters is for --method paper");
  if (plan.adapters && models->empty()) std::erase(plan.models, "linear");

  std::vector<std::vector<Run>> runs;
  for (const auto& model : plan.models) {
    runs.push_back(run_all(model, plan.settings.size() * plan.seeds, [&](size_t i) {
      return run_once(plan, model, i / plan.seeds, i % plan.seeds);
    }));
  }
  std::ostringstream summary;
  summary << "Reduction in regret against squared error, with 95% intervals over " << plan.seeds
          << " seeds:\n\n";
  print_header({"Model", "The paper's claim", "pllf, 20,000 test rows", "Wins",
                "pllf, 200 test rows", "Bayes floor"},
               summary);
  for (size_t m = 0; m < runs.size(); ++m) report(plan, plan.models[m], runs[m], summary);
  write_file(plan.out / "summary.md", summary.str());
  std::cout << summary.str();
  return 0;
}

}  // namespace
}  // namespace pllf::experiments

int main(int argc, char** argv) {
  return pllf::experiments::guarded([&] { return pllf::experiments::run(argc, argv); });
}
