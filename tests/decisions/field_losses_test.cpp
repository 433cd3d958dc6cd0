// The losses beyond SPO+, against finite differences and against sums over every decision.

#include <numbers>

#include "pllf/centred_loss.hpp"
#include "pllf/linear_program.hpp"
#include "pllf/margin_loss.hpp"
#include "pllf/problems.hpp"
#include "pllf/ranking_loss.hpp"
#include "pllf/regret_losses.hpp"
#include "support.hpp"

namespace pllf::test {
namespace {

struct Result {
  double value;
  std::vector<double> gradient;
};

Result evaluated(const Objective& objective, const std::vector<double>& predictions) {
  Result result{0, predictions};
  result.value = objective.evaluate({.predictions = predictions, .gradient = result.gradient});
  return result;
}

TEST(FieldLosses, GradientsAreThoseOfTheValues) {
  Random random(1);
  Dataset data{.labels = {12, 6, uniform_vector(random, 72, 1, 3)},
               .weights = uniform_vector(random, 12, 0.5, 2)};
  const Matrix<double> at(12, 6, uniform_vector(random, 72, 1, 3));
  const Knapsack problem({{1.5, 2, 0.7, 3, 1, 2}, 5});
  const Hindsight hindsight(problem, data);
  expect_finite_differences(RegularisedLoss(hindsight, 2), at);
  expect_finite_differences(RegularisedRegret(hindsight, 2), at);
  expect_finite_differences(ConeLoss(hindsight), at);
  expect_finite_differences(PerturbedLoss(hindsight, {0.3, 2, true}), at);
  expect_finite_differences(SpoPlus(hindsight, {.report = 0.4, .centring = 0.7}), at);
  using enum RankingLoss::Kind;
  for (const auto kind : {contrastive, contrastive_map, pointwise, pairwise, listwise}) {
    expect_finite_differences(RankingLoss(hindsight, kind, 2), at);
  }

  data.under = {12, 6, uniform_vector(random, 72, 0.5, 3)};
  data.over = {12, 6, uniform_vector(random, 72, 0.5, 3)};
  expect_finite_differences(SpoPlus(hindsight), at);
  expect_finite_differences(LiveMarginLoss(hindsight, Loss::absolute()), at);
  data.labels[3] = kNaN;
  expect_finite_differences(CentredLoss(data, 0.6, {random_loss(random)}), at);
}

// Of a choice, the mixtures are the simplex, and the cone holds the costs whose first is least.
TEST(FieldLosses, ProjectionsAreThoseWorkedOutByHand) {
  const Dataset data{.labels = {1, 3, {0, 5, 7}}};
  const Choice problem;
  const Hindsight hindsight(problem, data);
  EXPECT_THAT(evaluated(RegularisedLoss(hindsight, 2), {1, 0, 9}).gradient,
              Near(std::vector{0.75, -0.75, 0.0}, 1e-12));
  const Result regret = evaluated(RegularisedRegret(hindsight, 2), {1, 0, 9});
  EXPECT_NEAR(regret.value, 0.75 * 5, 1e-12);
  EXPECT_THAT(regret.gradient, Near(std::vector{1.25, -1.25, 0.0}, 1e-12));
  EXPECT_NEAR(evaluated(ConeLoss(hindsight), {3, 1, 4}).value, 1 - std::sqrt(24.0 / 26), 1e-12);
  EXPECT_THAT(evaluated(InterpolatedRegret(hindsight, {.ahead = 2}), {3, 1, 4}).gradient,
              Near(std::vector{0.5, -0.5, 0.0}, 0));
  EXPECT_THAT(evaluated(InterpolatedRegret(hindsight, {.behind = 1}), {0, 1, 4}).gradient,
              Near(std::vector{1.0, -1.0, 0.0}, 0));
  const Result identity = evaluated(IdentityRegret(hindsight), {3, 1, 4});
  EXPECT_EQ(identity.value, 5);
  EXPECT_THAT(identity.gradient, Near(std::vector{0.0, -5.0, -7.0}, 0));
}

TEST(FieldLosses, ThePerturbedRegretHasTheNormalsSlope) {
  const Dataset data{.labels = {1, 2, {1, 4}}};
  const Choice problem;
  const Hindsight hindsight(problem, data);
  const auto [value, gradient] = evaluated(PerturbedRegret(hindsight, {1, 40'000}), {0, 1});
  EXPECT_NEAR(value, 3 * std::erfc(0.5) / 2, 0.02);
  const double slope = 3 * std::exp(-0.25) / (2 * std::sqrt(std::numbers::pi));
  EXPECT_THAT(gradient, Near(std::vector{slope, -slope}, 0.02));
}

TEST(FieldLosses, AProjectionRefusesCostsThatItWouldLeaveOut) {
  const Scratch folder;
  const LinearProgram problem(
      {folder.write("p.lp", "Maximize\n 2 y\nSubject To\n a + b + y <= 1\nEnd\n"), {"a", "b"}});
  const Dataset data{.labels = {1, 2, {1, 4}}};
  const Hindsight hindsight(problem, data);
  EXPECT_THAT([&] { evaluated(ConeLoss(hindsight), {1, 0}); },
              Refuses("only costs are the predicted"));
}

TEST(SolutionPools, StandInOnlyForDecisionsOfTheSameProblem) {
  Random random(2);
  Dataset data{.labels = {400, 4, uniform_vector(random, 1600, 0, 1)}, .known = {400, 1}};
  for (size_t i = 0; i < 400; ++i) data.known[i] = static_cast<double>(1 + i % 2);
  const TopK problem({Known{0}});
  const Hindsight hindsight(problem, data);
  const auto predictions = uniform_vector(random, 1600, 0, 1);
  // So many decisions have between them every solution that there is.
  EXPECT_EQ(evaluated(SpoPlus(hindsight, {.solving = {0}}), predictions).gradient,
            evaluated(SpoPlus(hindsight), predictions).gradient);
}

Graph complete(size_t nodes, bool both_ways) {
  Graph graph;
  for (size_t a = 0; a < nodes; ++a) {
    for (size_t b = both_ways ? 0 : a + 1; b < nodes; ++b) {
      if (a != b) graph.edges.push_back({a, b, graph.edges.size()});
    }
  }
  return graph;
}

// By trying every order, and dropping a start that already costs too much. No cost is negative.
// NOLINTNEXTLINE(misc-no-recursion)
double shortest_tour(const Matrix<double>& costs, std::vector<size_t>& order, size_t placed,
                     double so_far, double best) {
  if (placed == order.size()) return std::min(best, so_far + costs(order.back(), 0));
  for (size_t k = placed; k < order.size(); ++k) {
    std::swap(order[placed], order[k]);
    const double next = so_far + costs(order[placed - 1], order[placed]);
    if (next < best) best = shortest_tour(costs, order, placed + 1, next, best);
    std::swap(order[placed], order[k]);
  }
  return best;
}

TEST(Tours, AreAsShortAsAnyOrderOfTheNodes) {
  Random random(3);
  for (const size_t nodes : {3, 4, 7, 10, 14, 14}) {
    for (const bool both_ways : {false, true}) {
      const Graph graph = complete(nodes, both_ways);
      auto costs = uniform_vector(random, graph.edges.size(), 0, 1);
      Matrix<double> between(nodes, nodes);
      for (const auto& [from, to, item] : graph.edges) {
        between(from, to) = std::pow(costs[item], 3);
        if (!both_ways) between(to, from) = between(from, to);
        costs[item] = between(from, to) - 0.5;
      }
      const Tour tour(graph);
      std::vector<double> decision(costs.size());
      tour.minimise({costs.size()}, costs, decision);
      auto order = index_range(0, nodes);
      EXPECT_NEAR(tour.cost({}, costs, decision) + 0.5 * static_cast<double>(nodes),
                  shortest_tour(between, order, 1, 0, kInfinity), 1e-7);
      EXPECT_EQ(tour.route(decision).size(), nodes);
    }
  }
}

TEST(Tours, AGraphWithoutOneIsRefused) {
  for (const size_t nodes : {5, 16}) {
    Graph star;
    for (size_t k = 1; k < nodes; ++k) star.edges.push_back({0, k, k - 1});
    std::vector<double> values(nodes - 1);
    EXPECT_THAT([&] { Tour(star).minimise({}, std::vector(values), values); },
                Refuses("no round trip"));
  }
}

}  // namespace
}  // namespace pllf::test
