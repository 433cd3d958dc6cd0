// Each method is fitted for one problem, frozen, and judged on that problem and on changed ones.

#include <nlohmann/json.hpp>

#include "case.hpp"
#include "driver.hpp"
#include "pllf/decision_losses.hpp"

#include "pllf/learners.hpp"
#include "pllf/linear_program.hpp"
#include "pllf/predictor.hpp"
#include "pllf/problems.hpp"
#include "studies.hpp"
#include "synthetic.hpp"

namespace pllf::experiments {
namespace {

struct Variant {
  std::string name;
  const Problem* problem;
};

// The first variant is the one that the methods are fitted for.
void compare_methods(const std::string& title, const Dataset& training, const Dataset& test,
                     const std::vector<Variant>& variants, size_t seeds) {
  using enum LossKind;
  const auto linear = make_learner("linear", {{"penalties", "0.001"}, {"epochs", "16"}});
  const auto network = make_learner("mlp", {{"hidden", "128,64"},
                                            {"epochs", "30"},
                                            {"batch", "128"},
                                            {"rate", "0.001"},
                                            {"weight_decay", "0.0001"}});
  const std::vector<std::pair<std::string, Candidate>> methods{
      {"Ridge", {linear, {squared}}},
      {"SPO+", {linear, {spo_plus}}},
      {"SPO+ and report", {linear, {spo_report}}},
      {"Perturbed gradient", {linear, {perturbed}}},
      {"Neural SPO+", {network, {spo_plus}}}};
  std::vector<Hindsight> judges;
  std::vector<std::string> header{title, "RMSE"};
  for (const auto& [name, problem] : variants) {
    judges.emplace_back(*problem, test);
    header.push_back(name);
  }
  const auto results = run_all(title, methods.size() * seeds, [&](size_t i) {
    const auto predictions = refit({.members = {methods[i / seeds].second}, .seed = i % seeds},
                                   training, *variants[0].problem)
                                 .predict(test);
    const double squares = 2 * SquaredError(test).evaluate({.predictions = predictions});
    std::vector<double> scores{std::sqrt(squares / static_cast<double>(predictions.size()))};
    for (const Hindsight& judge : judges) scores.push_back(judge.regret(predictions));
    return scores;
  });
  print_header(header);
  for (size_t m = 0; m < methods.size(); ++m) {
    std::vector<std::string> cells{methods[m].first};
    for (size_t k = 0; k <= variants.size(); ++k) {
      std::vector<double> values;
      for (size_t seed = 0; seed < seeds; ++seed) values.push_back(results[m * seeds + seed][k]);
      cells.push_back(plus_minus(values, 2));
    }
    print_row(cells);
  }
  std::cout << '\n';
}

// A 1 MW battery that keeps 90% of what it takes in, and starts and ends half full. With `binary`,
// each period either charges or discharges.
std::unique_ptr<LinearProgram> battery(size_t periods, double capacity, bool binary) {
  std::vector<std::string> items;
  std::string rows;
  std::string bounds;
  std::string switches;
  for (size_t h = 0; h < periods; ++h) {
    items.push_back(concat("buy", h));
    rows +=
        concat(" buy", h, " - up", h, " + down", h, " = 0\n level", h, " - 0.9 up", h, " + down", h,
               h == 0 ? concat(" = ", capacity / 2) : concat(" - level", h - 1, " = 0"), '\n');
    if (binary) rows += concat(" up", h, " - on", h, " <= 0\n down", h, " + on", h, " <= 1\n");
    bounds += concat(" -1 <= buy", h, " <= 1\n up", h, " <= 1\n down", h, " <= 1\n level", h,
                     " <= ", capacity, '\n');
    switches += concat(" on", h);
  }
  return program_from_text(
      concat("Minimize\n buy0\nSubject To\n", rows, " level", periods - 1, " = ", capacity / 2,
             "\nBounds\n", bounds, binary ? "Binary\n" + switches + '\n' : "", "End\n"),
      items);
}

void compare_on_storage(const Dataset& training, const Dataset& test, size_t seeds) {
  const size_t periods = training.row_count(0) * training.targets();
  const auto fitted = battery(periods, 4, false);
  const auto small = battery(periods, 2, false);
  const auto binary = battery(periods, 4, true);
  compare_methods("Storage", training, test,
                  {{"Regret, 4 MWh LP", fitted.get()},
                   {"2 MWh LP", small.get()},
                   {"4 MWh, binary", binary.get()}},
                  seeds);
}

void compare_on_case(const char* title, const std::filesystem::path& folder,
                     const std::string& option, double factor, size_t seeds) {
  Case given(folder);
  const auto shifted = given.scaled(option, factor);
  compare_methods(
      title, given.training(), given.test(),
      {{"Regret", &given.problem()}, {concat(factor, " times ", option), &shifted.problem()}},
      seeds);
}

std::pair<Dataset, Dataset> generated(size_t items) {
  Random random(items);
  LinearWorld world =
      random_world(5, items, random, [](Random& source) { return source.normal(); });
  world.level = 3;
  return {world.draw(400, random).data, world.draw(200, random).data};
}

}  // namespace

void study_methods(const Applications& applications, size_t seeds) {
  if (applications.portfolio.empty()) {
    const auto [training, test] = generated(8);
    Matrix<double> covariance(8, 8);
    for (size_t i = 0; i < 8; ++i) covariance(i, i) = 1;
    const Portfolio fitted({covariance, 0.5});
    const Portfolio bolder({covariance, 0.6});
    compare_methods("Portfolio", training, test, {{"Regret", &fitted}, {"1.2 times risk", &bolder}},
                    seeds);
  } else {
    compare_on_case("Portfolio", applications.portfolio, "risk", 1.2, seeds);
  }
  if (applications.top_k.empty()) {
    const auto [training, test] = generated(30);
    const TopK fitted({5, true});
    const TopK more({10, true});
    compare_methods("Top-k", training, test, {{"Regret", &fitted}, {"2 times k", &more}}, seeds);
  } else {
    compare_on_case("Top-k", applications.top_k, "k", 2, seeds);
  }
  if (applications.storage.empty()) {
    const auto [training, test] = generated(6);
    compare_on_storage(training, test, seeds);
  } else {
    const Case given(applications.storage);
    compare_on_storage(given.training(), given.test(), seeds);
  }
}

void print_spo_plus(const std::filesystem::path& folder) {
  const Case given(folder);
  const Dataset data =
      given.training().select(index_range(0, std::min<size_t>(100, given.training().decisions())));
  const Hindsight hindsight(given.problem(), data);
  const SpoPlus objective(hindsight);
  Random random(0);
  nlohmann::json decisions;
  for (size_t i = 0; i < data.decisions(); ++i) {
    const auto labels = data.part(data.labels, i);
    std::vector<double> predictions;
    for (const double label : labels) {
      predictions.push_back((label + 1) * (1 + 0.5 * random.normal()));
    }
    std::vector<double> gradient(labels.size());
    const double value = objective.evaluate(
        {.predictions = predictions, .decisions = {&i, 1}, .gradient = gradient});
    decisions.push_back({{"labels", labels},
                         {"predictions", predictions},
                         {"value", value},
                         {"gradient", gradient}});
  }
  std::cout << decisions << '\n';
}

}  // namespace pllf::experiments
