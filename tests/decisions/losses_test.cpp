#include "pllf/decision_losses.hpp"

#include <numbers>

#include "pllf/centred_loss.hpp"
#include "pllf/linear_program.hpp"
#include "pllf/margin_loss.hpp"
#include "pllf/measures.hpp"
#include "pllf/problems.hpp"
#include "pllf/shortest_path.hpp"
#include "support.hpp"

namespace pllf::test {
namespace {

constexpr size_t kItems = 5;

Graph diamond(bool two_way) {
  Graph graph{.edges = {{0, 1, 0}, {0, 2, 1}, {1, 2, 2}, {1, 3, 3}, {2, 3, 4}}};
  if (two_way) graph.edges.push_back({2, 1, 2});
  return graph;
}

std::unique_ptr<Problem> make_problem(const std::string& name) {
  if (name == "choice") return std::make_unique<Choice>();
  if (name == "top_k") return std::make_unique<TopK>(TopK::Options{2, true});
  if (name == "knapsack") {
    return std::make_unique<Knapsack>(Knapsack::Options{{1.5, 2, 0.7, 3, 1}, 4});
  }
  if (name.ends_with("path")) {
    return std::make_unique<ShortestPath>(ShortestPath::Options{diamond(name != "path"), 0, 3});
  }
  if (name == "portfolio") {
    Matrix<double> covariance(kItems, kItems, std::vector(kItems * kItems, 0.3));
    for (size_t i = 0; i < kItems; ++i) covariance(i, i) = 1 + static_cast<double>(i);
    return std::make_unique<Portfolio>(Portfolio::Options{covariance, 0.9});
  }
  if (name == "custom") {
    return std::make_unique<CustomProblem>(
        CustomProblem::Options{.solve =
                                   [](const Instance&, std::span<const double> values) {
                                     std::vector<double> corner;
                                     for (const double value : values) {
                                       corner.push_back(value > 0 ? 2 : -1);
                                     }
                                     return corner;
                                   },
                               .maximize = true});
  }
  const Scratch folder;
  const auto text =
      concat("Maximize\n 0.4 y\nSubject To\n a + 2 b + c + 3 d + e + y <= 3.5\n a - c <= 1\n",
             name == "mip" ? "General\n a b\n" : "", "End\n");
  return std::make_unique<LinearProgram>(
      LinearProgram::Options{folder.write("p.lp", text), {"a", "b", "c", "d", "e"}});
}

// The same decisions, for values of the other sign.
class Mirror final : public Problem {
 public:
  explicit Mirror(const Problem& problem) : problem_(problem) {}
  void minimise(const Instance& i, std::span<const double> c, std::span<double> w) const override {
    problem_.minimise(i, c, w);
  }
  void minimise_relaxed(const Instance& i, std::span<const double> c,
                        std::span<double> w) const override {
    problem_.minimise_relaxed(i, c, w);
  }
  double cost(const Instance& i, std::span<const double> c,
              std::span<const double> w) const override {
    return problem_.cost(i, c, w);
  }
  bool has_relaxation() const override { return problem_.has_relaxation(); }
  size_t extra_variables() const override { return problem_.extra_variables(); }
  double sign() const override { return -problem_.sign(); }

 private:
  const Problem& problem_;
};

class EveryLinearProblem : public testing::TestWithParam<std::string> {
 protected:
  Dataset data(size_t rows) {
    return {.labels = normal_matrix(random, GetParam() == "mip" ? std::min<size_t>(rows, 20) : rows,
                                    kItems)};
  }
  Matrix<double> guess(const Dataset& like) { return normal_matrix(random, like.rows(), kItems); }

  Random random{1};
  std::unique_ptr<Problem> problem = make_problem(GetParam());
};
INSTANTIATE_TEST_SUITE_P(All, EveryLinearProblem,
                         testing::Values("choice", "top_k", "knapsack", "path", "two_way_path",
                                         "portfolio", "lp", "mip", "custom"),
                         [](const auto& named) { return named.param; });

TEST_P(EveryLinearProblem, SpoPlusBoundsRegretAndBothVanishAtTheTruth) {
  const Dataset rows = data(200);
  const Hindsight hindsight(*problem, rows);
  const SpoPlus objective(hindsight);
  auto predictions = guess(rows);
  for (double& value : predictions.row(0, rows.rows() / 2)) value = std::round(value);
  const auto regrets = hindsight.regrets(predictions);
  for (size_t i = 0; i < rows.rows(); ++i) {
    EXPECT_GE(regrets[i], -1e-9);
    EXPECT_GE(objective.evaluate({.predictions = predictions.row(i), .decisions = {&i, 1}}),
              regrets[i] - 1e-9);
  }
  EXPECT_GT(hindsight.mean(regrets), 0.1);
  Matrix<double> gradient = predictions;
  EXPECT_NEAR(objective.evaluate({.predictions = rows.labels, .gradient = gradient}), 0, 1e-9);
  EXPECT_THAT(gradient, testing::Each(testing::DoubleNear(0, 1e-9)));
  EXPECT_EQ(hindsight.regret(rows.labels), 0);
}

TEST_P(EveryLinearProblem, GradientsMatchFiniteDifferences) {
  Dataset rows = data(3);
  rows.weights = {0.5, 2, 1};
  const Hindsight hindsight(*problem, rows);
  const auto at = guess(rows);
  expect_finite_differences(SpoPlus(hindsight, 0.1), at);
  expect_finite_differences(PerturbedLoss(hindsight, {.sigma = 0.7, .draws = 1}), at);
  rows.labels[1] = kNaN;
  const Rivals rivals(*problem, rows, guess(rows), {});
  const MarginLoss margins(rows, rivals, random_loss(random));
  expect_finite_differences(margins, at);
  expect_finite_differences(margins, at, margins.smoothing(at));
}

TEST(CentredLoss, IsTheSquareOfEachErrorLessMostOfTheirMean) {
  const Dataset two{.labels = {1, 3, {1, kNaN, 3}}};
  const std::vector<double> predictions{4, 9, 4};  // Errors of 3 and 1, less 1.6.
  EXPECT_NEAR(CentredLoss(two).evaluate({.predictions = predictions}), (1.4 * 1.4 + 0.6 * 0.6) / 2,
              1e-12);

  Random random(1);
  Dataset rows{.labels = normal_matrix(random, 7, 1),
               .starts = {0, 1, 4, 7},
               .weights = uniform_vector(random, 7, 0.5, 2)};
  rows.labels[2] = kNaN;
  expect_finite_differences(CentredLoss(rows), normal_matrix(random, 7, 1));
}

TEST_P(EveryLinearProblem, MaximisingMirrorsMinimisingExactly) {
  const Dataset rows = data(10);
  const auto at = guess(rows);
  const Loss loss = random_loss(random);
  const auto results = [&](const Problem& posed, double sign) {
    const Dataset own{.labels = times(rows.labels, sign)};
    const auto predictions = times(at, sign);
    const Hindsight hindsight(posed, own);
    const Rivals rivals(posed, own, predictions, {});
    auto all = hindsight.regrets(predictions);
    const auto add = [&](const Objective& objective) {
      Matrix<double> gradient = at;
      all.push_back(objective.evaluate({.predictions = predictions, .gradient = gradient}));
      for (const double g : gradient) all.push_back(sign * g);
    };
    add(SpoPlus(hindsight, 0.1));
    add(PerturbedLoss(hindsight, {.sigma = 1}));
    add(MarginLoss(own, rivals, loss));
    return all;
  };
  EXPECT_EQ(results(*problem, 1), results(Mirror(*problem), -1));
}

TEST_P(EveryLinearProblem, TiesNeverLookAtTheTrueCosts) {
  const Dataset rows = data(20);
  const Matrix<double> flat(rows.rows(), kItems);
  const auto decisions = decide(*problem, {.labels = flat}, flat);
  const Hindsight hindsight(*problem, rows);
  const auto regrets = hindsight.regrets(flat);
  const auto costs = times(rows.labels, problem->sign());
  for (size_t i = 0; i < rows.rows(); ++i) {
    EXPECT_EQ(regrets[i],
              problem->cost({kItems}, costs.row(i), decisions[0]) - hindsight.least_costs()[i]);
  }
}

TEST_P(EveryLinearProblem, ABlindDirectionChangesNoDecision) {
  const Dataset rows = data(20);
  const auto blind = problem->blind_directions({kItems});
  const std::map<std::string, size_t> expected{
      {"choice", 1}, {"top_k", 1}, {"path", 3}, {"two_way_path", 2}};
  EXPECT_EQ(blind.rows(), expected.contains(GetParam()) ? expected.at(GetParam()) : 0);
  EXPECT_EQ(problem->Problem::blind_directions({kItems}).rows(), blind.rows());
  auto shifted = rows.labels;
  for (size_t i = 0; i < shifted.size(); ++i) {
    for (size_t b = 0; b < blind.rows(); ++b) shifted[i] += 10 * blind(b, i % kItems);
  }
  const auto measures = measure(Hindsight(*problem, rows), shifted);
  EXPECT_NEAR(measures.regret, 0, 1e-9);
  EXPECT_NEAR(measures.quotient_error, 0, 1e-9);
}

TEST(Measures, MatchAWorkedExample) {
  const Dataset data{.labels = {3, 2, {10, 14, 30, 20, kNaN, 5}}};
  const Choice problem;
  const auto m = measure(Hindsight(problem, data), {3, 2, {13, 11, 31, 21, 0, 10}});
  EXPECT_EQ(m.decisions, 3);
  EXPECT_EQ(m.complete, 2);
  EXPECT_DOUBLE_EQ(m.regret, 2);
  EXPECT_DOUBLE_EQ(m.normalised_regret, 4.0 / 30);
  EXPECT_DOUBLE_EQ(m.rmse, 3);
  EXPECT_DOUBLE_EQ(m.bias, 7.0 / 5);
  EXPECT_NEAR(m.quotient_error, std::sqrt(18.0 / 4), 1e-12);
}

TEST(SpoPlus, IsAHingeOnTwoRoutesAndSkipsAMissingLabel) {
  const Dataset data{.labels = {2, 3, {1, 3, 9, 1, 3, kNaN}}};
  const Choice problem;
  const Hindsight hindsight(problem, data);
  std::vector<double> gradient(6);
  EXPECT_DOUBLE_EQ(
      SpoPlus(hindsight).evaluate(
          {.predictions = std::vector{2.0, 2.5, 9.0, 2.0, 9.0, 1.25}, .gradient = gradient}),
      1 + 1.75);
  EXPECT_THAT(gradient, testing::ElementsAre(2, -2, 0, 2, 0, 0));
}

TEST(PerturbedLoss, ItsGradientIsTheChanceOfAWrongChoiceOverSigma) {
  const Dataset data{.labels = {1, 1, {-1}}};
  const Choice problem;
  const Hindsight hindsight(problem, data);
  double gradient = 0;
  PerturbedLoss(hindsight, {.sigma = 2, .draws = 100'000})
      .evaluate({.predictions = std::vector{1.0}, .gradient = {&gradient, 1}});
  EXPECT_NEAR(gradient, std::erfc(-0.5 / std::numbers::sqrt2) / 2 / 2, 0.003);
}

TEST(Rivals, AreTheDifferenceOfTwoRoutesAndFavourCloseCalls) {
  Random random(2);
  Dataset data{.labels = normal_matrix(random, 200, 2)};
  Matrix<double> pilot(200, 2);
  for (size_t i = 100; i < 200; ++i) data.labels(i, 0) += pilot(i, 0) = 100;
  const Rivals rivals(Choice(), data, pilot, {.draws = 32});
  for (size_t i = 0; i < 100; ++i) {
    ASSERT_EQ(rivals[i].directions.size(), 1);
    EXPECT_EQ(rivals[i].entries[0].value, 1);
    EXPECT_EQ(rivals[i].entries[1].value, -1);
    EXPECT_TRUE(rivals[100 + i].directions.empty());
  }
  EXPECT_NEAR(rivals.spread(), std::numbers::sqrt2, 0.25);
}

TEST(CustomProblem, WithItsOwnCostOffersNoDecisionLoss) {
  const CustomProblem problem(
      {.solve = [](const Instance&, auto values) { return std::vector{values[0]}; },
       .cost = [](const Instance&, auto values, auto w) { return std::pow(values[0] - w[0], 4); }});
  const Dataset data{.labels = {2, 1, {1, 2}}};
  const Hindsight hindsight(problem, data);
  EXPECT_EQ(hindsight.regret({2, 1, {3, 2}}), 8);
  EXPECT_THAT([&] { const SpoPlus objective(hindsight); }, Refuses("linear"));
  EXPECT_THAT([&] { Rivals(problem, data, data.labels, {}); }, Refuses("linear"));
}

}  // namespace
}  // namespace pllf::test
