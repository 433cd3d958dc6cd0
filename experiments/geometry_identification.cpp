// Three routes whose mean costs are linear in the features. With crossing, the noise often changes
// which is cheapest. Without it, the first is always cheapest by a wide margin.

#include "driver.hpp"
#include "pllf/decision_losses.hpp"
#include "pllf/learners.hpp"
#include "pllf/measures.hpp"
#include "pllf/problems.hpp"
#include "studies.hpp"
#include "synthetic.hpp"

namespace pllf::experiments {
namespace {

constexpr size_t kRoutes = 3;

struct Method {
  const char* name;
  const char* model;
  bool spo_plus;
  double report;
};

struct Fit {
  double excess = 0, regret = 0, quotient_error = 0;
  Matrix<double> predictions;
};

Sample draw(bool crossing, size_t rows, Random& random) {
  Random same(0);
  LinearWorld world =
      random_world(2, kRoutes, same, [](Random& source) { return source.uniform(-2, 2); });
  for (double& weight : world.weights) weight /= 2;
  Sample sample = world.draw(rows, random);
  for (size_t i = 0; !crossing && i < rows; ++i) {
    sample.mean(i, 0) -= 12;
    sample.data.labels(i, 0) -= 12;
  }
  return sample;
}

Fit fit(const Method& method, bool crossing, const Sample& test, std::uint64_t seed) {
  Random random(seed, 1);
  const Dataset training = draw(crossing, 4000, random).data;
  const Choice problem;
  const Hindsight hindsight(problem, training);
  // Every fit starts from its own wrong level for each route, since a start at the labels' means
  // would identify them whatever the loss.
  std::vector<double> level(kRoutes);
  for (double& value : level) value = random.normal();
  const auto wrong_level = [&](size_t rows) {
    Matrix<double> start(rows, kRoutes);
    for (size_t i = 0; i < start.size(); ++i) start[i] = level[i % kRoutes];
    return start;
  };

  const auto learner =
      make_learner(method.model, {{"epochs", "40"},
                                  {"batch", "128"},
                                  {"rate", method.model == std::string("mlp") ? "0.002" : "1"}});
  const auto start = wrong_level(training.rows());
  const FitOptions options{.seed = seed, .start = start};
  const auto model =
      method.spo_plus ? learner->fit(training.features, SpoPlus(hindsight, method.report), options)
                      : learner->fit(training.features, SquaredError(training), options);
  auto predictions = model->predict(test.data.features);
  predictions += wrong_level(test.data.rows());

  const Hindsight judge(problem, test.data);
  const SpoPlus risk(judge);
  const double excess =
      risk.evaluate({.predictions = predictions}) - risk.evaluate({.predictions = test.mean});
  return {excess / static_cast<double>(test.data.rows()), judge.regret(predictions),
          quotient_error(problem, {.labels = test.mean}, predictions), predictions};
}

// The root mean square, over items, of how the seeds' fits differ in what a decision can see.
double disagreement(std::span<const Fit> fits) {
  Matrix<double> mean(fits[0].predictions.rows(), kRoutes);
  for (const Fit& one : fits) mean += one.predictions;
  for (double& value : mean) value /= static_cast<double>(fits.size());
  double squares = 0;
  for (const Fit& one : fits) {
    squares += std::pow(quotient_error(Choice(), {.labels = mean}, one.predictions), 2);
  }
  return std::sqrt(squares / static_cast<double>(fits.size()));
}

}  // namespace

void study_identification(size_t seeds) {
  const std::vector<Method> methods{{"Linear SPO+", "linear", true, 0},
                                    {"MLP, squared error", "mlp", false, 0},
                                    {"MLP SPO+", "mlp", true, 0},
                                    {"MLP SPO+ and report", "mlp", true, 0.1}};
  print_header(
      {"Crossing", "Method", "Excess SPO+ risk", "Regret", "Quotient error", "Spread over seeds"});
  for (const bool crossing : {true, false}) {
    Random random(0, 2);
    const Sample test = draw(crossing, 20'000, random);
    for (const Method& method : methods) {
      std::vector<Fit> fits;
      for (size_t seed = 0; seed < seeds; ++seed) fits.push_back(fit(method, crossing, test, seed));
      std::vector<std::string> cells{crossing ? "yes" : "no", method.name};
      for (const auto member : {&Fit::excess, &Fit::regret, &Fit::quotient_error}) {
        std::vector<double> values;
        for (const Fit& one : fits) values.push_back(one.*member);
        cells.push_back(plus_minus(values, 3));
      }
      cells.push_back(fixed(disagreement(fits), 3));
      print_row(cells);
    }
  }
}

}  // namespace pllf::experiments
