#include <map>
#include <numeric>

#include "pllf/linear_program.hpp"
#include "pllf/parameters.hpp"
#include "pllf/problems.hpp"
#include "pllf/regret.hpp"
#include "pllf/shortest_path.hpp"
#include "support.hpp"

namespace pllf::test {
namespace {

using Vector = std::vector<double>;

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Of either sign, and half the time from so few values that ties are common.
Vector random_costs(Random& random, size_t items, double low = -3) {
  auto costs = uniform_vector(random, items, low, 3);
  if (random.below(2) == 0) {
    std::ranges::transform(costs, costs.begin(), [](double c) { return std::round(c); });
  }
  return costs;
}

Vector solve(const Problem& problem, const Vector& costs, const Vector& known = {}) {
  const Instance instance{costs.size(), known};
  Vector decision(costs.size() + problem.extra_variables(), kNaN);
  problem.check(instance);
  problem.minimise(instance, costs, decision);
  return decision;
}

double least_over_subsets(const Vector& costs, auto feasible) {
  double least = kInfinity;
  Vector subset(costs.size());
  for (size_t bits = 0; bits < size_t{1} << costs.size(); ++bits) {
    for (size_t i = 0; i < costs.size(); ++i) subset[i] = static_cast<double>(bits >> i & 1U);
    if (feasible(subset)) least = std::min(least, dot(costs, subset));
  }
  return least;
}

void expect_best_subset(const Problem& problem, const Vector& costs, auto feasible) {
  const auto decision = solve(problem, costs);
  EXPECT_THAT(decision, testing::Each(testing::AnyOf(0, 1)));
  EXPECT_TRUE(feasible(decision));
  EXPECT_NEAR(dot(costs, decision), least_over_subsets(costs, feasible), 1e-9);
}

TEST(TopK, MatchesBruteForce) {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const auto costs = random_costs(random, 1 + random.below(9));
    const auto k = static_cast<double>(1 + random.below(costs.size()));
    expect_best_subset(TopK({.k = k}), costs, [&](const Vector& w) { return dot(w, w) == k; });
  }
}

TEST(Choice, BreaksTiesByPositionAndReadsALoneColumnAsADifference) {
  EXPECT_EQ(solve(Choice(), {2, 1, 1}), (Vector{0, 1, 0}));
  EXPECT_EQ(solve(TopK({.k = 2}), {1, 1, 0, 1}), (Vector{1, 0, 1, 0}));
  EXPECT_EQ(solve(Choice(), {-1}), Vector{1});
  EXPECT_EQ(solve(Choice(), {1}), Vector{0});
  const Dataset ragged{.labels = {3, 1, {5, 1, 2}}, .starts = {0, 1, 3}};
  const auto decisions = decide(Choice({.maximize = true}), ragged, times(ragged.labels, -1));
  EXPECT_EQ(decisions[0][0], 1);
  EXPECT_EQ(decisions[1][0], 1);
}

TEST(Knapsack, MatchesBruteForce) {
  Random random(2);
  for (int trial = 0; trial < 1500; ++trial) {
    auto costs = random_costs(random, 1 + random.below(11), -9);
    const auto weights = random_costs(random, costs.size(), 0);
    if (trial % 5 == 0) {
      std::ranges::transform(weights, costs.begin(), [&](double w) { return -w - trial % 2; });
    }
    const double capacity =
        trial % 2 == 0 ? random.uniform(0, 12) : static_cast<double>(random.below(12));
    PerItem settings;
    settings.settings.assign(weights.begin(), weights.end());
    expect_best_subset(Knapsack({settings, capacity}), costs,
                       [&](const Vector& w) { return dot(w, weights) <= capacity; });
  }
  EXPECT_EQ(solve(Knapsack({{0.1, 0.2}, 0.3}), {-1, -1}), (Vector{1, 1}));
}

TEST(Knapsack, MatchesHighsOnManyItems) {
  Random random(3);
  const Scratch folder;
  for (int trial = 0; trial < 5; ++trial) {
    std::vector<std::string> names;
    PerItem weights;
    Vector costs;
    std::string row;
    std::string all;
    for (int i = 0; i < 60; ++i) {
      const double weight = std::round(random.uniform(100, 1000)) / 100;
      names.push_back(concat("x", i));
      weights.settings.emplace_back(weight);
      costs.push_back(-weight - random.uniform());
      row += concat(" + ", weight, " x", i);
      all += concat(" x", i);
    }
    const LinearProgram program(
        {folder.write("k.lp", concat("Maximize\n x0\nSubject To\n", row, " <= 120.005\nBinary\n",
                                     all, "\nEnd\n")),
         names});
    EXPECT_NEAR(dot(costs, solve(Knapsack({weights, 120.005}), costs)),
                dot(costs, solve(program, costs)), 1e-7);
  }
}

// NOLINTNEXTLINE(misc-no-recursion)
double cheapest_by_enumeration(const Graph& graph, const Vector& costs, size_t from, size_t to,
                               size_t visited = 0) {
  if (from == to) return 0;
  double least = kInfinity;
  visited |= size_t{1} << from;
  for (const auto& e : graph.edges) {
    if (e.from != from || (visited >> e.to & 1U) != 0) continue;
    least =
        std::min(least, costs[e.item] + cheapest_by_enumeration(graph, costs, e.to, to, visited));
  }
  return least;
}

// Acyclic, with one-way cycles, or of two-way streets.
Graph random_graph(Random& random, size_t nodes, size_t items, int kind) {
  Graph graph{.node_names = std::vector<std::string>(nodes, "n")};
  const auto order = random.permutation(nodes);
  for (size_t item = 0; item < items; ++item) {
    size_t a = random.below(nodes);
    size_t b = random.below(nodes);
    if (kind == 0 && a > b) std::swap(a, b);
    graph.edges.push_back({order[a], order[b], item});
    if (kind == 2) graph.edges.push_back({order[b], order[a], item});
  }
  return graph;
}

TEST(ShortestPath, EachTripsOwnPathMatchesBruteForce) {
  Random random(4);
  int reachable = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const size_t nodes = 2 + random.below(7);
    const auto costs = random_costs(random, 2 * nodes, trial % 2 == 0 ? -3 : 0);
    const Graph graph = random_graph(random, nodes, costs.size(), trial % 3);
    const ShortestPath problem({graph, Known{0}, Known{1}});
    const size_t from = random.below(nodes);
    const size_t to = random.below(nodes);
    const Vector ends{static_cast<double>(from), static_cast<double>(to)};
    const double least = cheapest_by_enumeration(graph, costs, from, to);
    if (std::isinf(least)) {
      EXPECT_THAT([&] { solve(problem, costs, ends); }, Refuses("cannot be reached"));
      continue;
    }
    ++reachable;
    const auto decision = solve(problem, costs, ends);
    ASSERT_NEAR(dot(costs, decision), least, 1e-9) << trial;

    size_t node = from;
    const auto route = problem.route({costs.size(), ends}, decision);
    for (const size_t item : route) {
      const auto edge = std::ranges::find_if(
          graph.edges, [&](auto& e) { return e.item == item && e.from == node; });
      ASSERT_NE(edge, graph.edges.end());
      node = edge->to;
    }
    EXPECT_EQ(node, to);
    EXPECT_EQ(static_cast<double>(route.size()), dot(decision, decision));
  }
  EXPECT_GT(reachable, 1500);
}

TEST(ShortestPath, ItsRelaxationIsTheCheapestFlow) {
  Random random(5);
  for (int trial = 0; trial < 200; ++trial) {
    const auto costs = random_costs(random, 10);
    Graph graph = random_graph(random, 5, 9, 1);
    graph.edges.push_back({0, 4, 9});
    const auto is_flow = [&](const Vector& w) {
      Vector excess{1, 0, 0, 0, -1};
      for (const auto& e : graph.edges) {
        if (w[e.item] > 0 && (e.to == 0 || e.from == 4 || e.from == e.to)) return false;
        excess[e.from] -= w[e.item];
        excess[e.to] += w[e.item];
      }
      return dot(excess, excess) == 0;
    };
    Vector flow(10);
    ShortestPath({graph, 0, 4}).minimise_relaxed({10}, costs, flow);
    EXPECT_TRUE(is_flow(flow));
    EXPECT_NEAR(dot(costs, flow), least_over_subsets(costs, is_flow), 1e-9);
  }
}

// By weak duality no portfolio returns more than t R^2 + t w'Sw + max(0, max_j (r - 2 t S w)_j),
// for any t >= 0 and any w. The bound is convex in t.
double portfolio_bound(const Vector& returns, const Vector& pull, double variance, double risk) {
  const auto bound = [&](double t) {
    double most = 0;
    for (size_t j = 0; j < returns.size(); ++j) most = std::max(most, returns[j] - 2 * t * pull[j]);
    return t * (risk * risk + variance) + most;
  };
  double low = 0;
  double high = 1e4;
  for (int step = 0; step < 200; ++step) {
    const double third = (high - low) / 3;
    (bound(low + third) < bound(high - third) ? high -= third : low += third);
  }
  return bound(low);
}

TEST(Portfolio, ReachesItsDualBound) {
  Random random(6);
  for (int trial = 0; trial < 2000; ++trial) {
    const size_t assets = 1 + random.below(12);
    auto factors = normal_matrix(random, assets, 1 + random.below(15));  // Often singular.
    if (trial % 7 == 0) std::ranges::copy(factors.row(0), factors.row(assets - 1).begin());
    Matrix<double> covariance(assets, assets);
    for (size_t i = 0; i < covariance.size(); ++i) {
      const auto row = factors.row(i / assets);
      covariance[i] =
          std::inner_product(row.begin(), row.end(), factors.row(i % assets).begin(), 0.0);
    }
    const double risk = std::exp(random.uniform(-2, 2));
    const auto costs = random_costs(random, assets);
    const auto weights = solve(Portfolio({covariance, risk}), costs);

    Vector returns(assets);
    Vector pull(assets);
    for (size_t i = 0; i < assets; ++i) {
      returns[i] = -costs[i];
      pull[i] = std::inner_product(weights.begin(), weights.end(), covariance.row(i).begin(), 0.0);
    }
    ASSERT_THAT(weights, testing::Each(testing::Ge(0)));
    ASSERT_LE(std::reduce(weights.begin(), weights.end()), 1 + 1e-9);
    ASSERT_LE(dot(weights, pull), risk * risk * (1 + 1e-7)) << trial;
    ASSERT_NEAR(dot(returns, weights), portfolio_bound(returns, pull, dot(weights, pull), risk),
                1e-6)
        << trial;
  }
}

TEST(Newsvendor, OrdersThePredictionAndChargesEachSide) {
  const Dataset data{.labels = {1, 3, {10, 10, 4}}, .known = {1, 1, {5}}};
  const Newsvendor problem({.underage = {9, 9, Known{0}}, .overage = {2}});
  EXPECT_EQ(Hindsight(problem, data).regret({1, 3, {7, 11, -1}}), 9 * 3 + 2 * 1 + 5 * 4);
}

constexpr auto kStore = R"(Minimize
 cost: 0.1 wear + 100
Subject To
 start: a - level = -1
 end: b + level - wear = 0.5
Bounds
 -1 <= a <= 1
 -1 <= b <= 1
 level <= 2
 wear <= 1
End
)";

TEST(LinearProgram, ADaysOwnRightHandSideMatchesAFreshProgram) {
  Random random(7);
  const Scratch folder;
  const LinearProgram daily({folder.write("store.lp", kStore), {"b", "a"}, {{"start", Known{0}}}});
  EXPECT_THAT(daily.variables(), testing::ElementsAre("b", "a", "wear", "level"));
  for (int day = 0; day < 60; ++day) {
    const double start = -std::round(random.uniform(0, 20)) / 10;
    std::string text = kStore;
    text.replace(text.find("= -1"), 4, concat("= ", start));
    const LinearProgram fresh({folder.write("fresh.lp", text), {"b", "a"}});
    const auto costs = random_costs(random, 2);
    EXPECT_NEAR(daily.cost({}, costs, solve(daily, costs, {start})),
                fresh.cost({}, costs, solve(fresh, costs)), 1e-9);
  }
  const Dataset days{.labels = {3, 2}, .known = {3, 1, {-1, -1, 9}}};
  EXPECT_THAT([&] { check(daily, days, 2); }, Refuses("decision 2: store.lp is infeasible"));
}

TEST(LinearProgram, WeighsKnownCostsAndTakesTinyOnes) {
  const Scratch folder;
  const auto file =
      folder.write("buy.lp", "Maximize\n 3 safe + 99 risky\nSubject To\n safe + risky = 1\nEnd\n");
  const LinearProgram problem({file, {"risky"}});
  const Dataset data{.labels = {2, 1, {5, 1}}};
  EXPECT_EQ(Hindsight(problem, data).regrets({2, 1, {2.9, 3.1}}), (Vector{2, 2}));
  const LinearProgram both({file, {"safe", "risky"}});
  EXPECT_EQ(solve(both, {1e-14, 2e-14}), (Vector{1, 0}));
  EXPECT_EQ(solve(both, {2e-14, 1e-14}), (Vector{0, 1}));
}

TEST(LinearProgram, TheWinnerOfATieDoesNotDependOnEarlierSolves) {
  Random random(8);
  std::vector<std::string> names;
  std::string rows;
  std::string bounds;
  for (int i = 0; i < 12; ++i) {
    names.push_back(concat("x", i));
    rows += concat(" x", i, " + 0.01 x", (i + 1) % 12, " + 30 x", (i + 5) % 12, " <= 30\n");
    bounds += concat(" x", i, " <= 1\n");
  }
  const Scratch folder;
  const auto file = folder.write(
      "ties.lp", concat("Minimize\n x0\nSubject To\n", rows, "Bounds\n", bounds, "End\n"));
  const LinearProgram used({file, names});
  for (int trial = 0; trial < 200; ++trial) {
    const auto costs = random_costs(random, 12, -1);
    ASSERT_EQ(solve(used, costs), solve(LinearProgram({file, names}), costs));
  }
}

// Rows of every sense and variables with every kind of bound, all satisfied by one point.
std::string random_program(Random& random, size_t columns, size_t rows) {
  const auto point = random_costs(random, columns);
  std::string text = "Minimize\n x0\nSubject To\n";
  for (size_t i = 0; i < rows; ++i) {
    auto row = random_costs(random, columns);
    text += concat(" r", i, ":");
    for (size_t j = 0; j < columns; ++j) {
      if (random.below(3) == 0) row[j] = 0;
      text += concat(row[j] < 0 ? " - " : " + ", to_text(std::abs(row[j])), " x", j);
    }
    const size_t sense = random.below(4);
    const auto slack = static_cast<double>(random.below(2));
    const double side = dot(row, point) + (sense == 0 ? 0 : sense == 1 ? -slack : slack);
    text += concat(sense == 0 ? " = " : sense == 1 ? " >= " : " <= ", to_text(side), '\n');
  }
  text += "Bounds\n";
  for (size_t j = 0; j < columns; ++j) {
    text += concat(random.below(9) == 0 ? " -inf" : " -3", " <= x", j,
                   " <= ", random.below(9) == 0 ? "inf\n" : "3\n");
  }
  return text + "End\n";
}

TEST(LinearProgram, PivotingAgreesWithHighsOnCostAndOnRefusal) {
  Random random(21);
  const Scratch folder;
  int solved = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::string> names(2 + random.below(20));
    for (size_t j = 0; j < names.size(); ++j) names[j] = concat("x", j);
    LinearProgram::Options options{
        folder.write("p.lp", random_program(random, names.size(), 1 + random.below(15))), names};
    if (trial % 3 == 1) options.set = {{"r0", Known{0}}};
    if (trial % 3 == 2) options.set = {{"x1", Known{0}}};
    const LinearProgram pivoting(options);
    options.highs_only = true;
    const LinearProgram highs(options);
    for (int draw = 0; draw < 10; ++draw) {
      const auto costs = random_costs(random, names.size());
      const Vector known{random.uniform(-3, 3)};
      const auto least = [&](const Problem& problem) {
        try {
          Vector decision(costs.size());
          problem.minimise({costs.size(), known}, costs, decision);
          return dot(costs, decision);
        } catch (const Error&) {
          return 1e9;
        }
      };
      const double expected = least(highs);
      ASSERT_NEAR(least(pivoting), expected, 1e-6) << trial;
      if (expected == 1e9) continue;
      ++solved;
      // Going on from an earlier answer must reach the same least cost.
      Matrix<double> runs(2, costs.size());

      std::ranges::copy(costs, runs.row(1).begin());
      Matrix<double> decisions = runs;
      (draw % 2 == 0 ? pivoting : highs).minimise_each({costs.size(), known}, runs, decisions);
      ASSERT_NEAR(dot(costs, decisions.row(1)), expected, 1e-6) << trial;
    }
  }
  EXPECT_GT(solved, 1500);
}

TEST(LinearProgram, SolvesCostsOfEverySizeAtOnce) {
  std::vector<std::string> names;
  std::string rows;
  std::string bounds;
  for (int h = 0; h < 24; ++h) {
    names.push_back(concat("x", h));
    rows += concat(" x", h, " - up", h, " + down", h, " = 0\n level", h, " - 0.9 up", h, " + down",
                   h, h == 0 ? " = 2" : concat(" - level", h - 1, " = 0"), '\n');
    bounds += concat(" x", h, " free\n up", h, " <= 1\n down", h, " <= 1\n level", h, " <= 4\n");
  }
  const Scratch folder;
  const LinearProgram battery(
      {folder.write("b.lp", concat("Minimize\n x0\nSubject To\n", rows, " level23 = 2\nBounds\n",
                                   bounds, "End\n")),
       names});
  EXPECT_EQ(battery.blind_directions({24}).rows(), 0);
  Random random(9);
  for (int trial = 0; trial < 2000; ++trial) {
    Vector costs(24);
    for (double& cost : costs) cost = random.normal() * std::pow(10, -random.uniform(0, 16));
    ASSERT_LE(battery.cost({}, costs, solve(battery, costs)), 1e-7);  // Doing nothing costs 0.
  }
}

// Ordinary costs, and a few prohibitive ones that are equal, opposite or of several sizes.
Vector with_prohibitive_costs(Random& random, size_t items) {
  auto costs = uniform_vector(random, items, -1, 2);
  const auto size = [&] { return std::array{1e6, 1e9, 1e12, 1e18, 1e40}[random.below(5)]; };
  const double common = size();
  const size_t kind = random.below(3);
  for (size_t count = 1 + random.below(4); count > 0; --count) {
    costs[random.below(items)] = kind == 2 ? size() : kind == 1 && count > 1 ? -common : common;
  }
  return costs;
}

// Equal costs are cancelled before they are added, since a plain sum would lose the small ones.
void expect_no_better_subset(const Vector& costs, const Vector& decision, auto feasible) {
  ASSERT_TRUE(feasible(decision));
  least_over_subsets(costs, [&](const Vector& other) {
    if (!feasible(other)) return false;
    std::map<double, double> counts;
    for (size_t i = 0; i < costs.size(); ++i) {
      counts[std::abs(costs[i])] += std::copysign(1, costs[i]) * (decision[i] - other[i]);
    }
    double excess = 0;
    for (const auto& [size, count] : counts) excess += size * count;
    EXPECT_LE(excess, 1e-6) << testing::PrintToString(costs);
    return true;
  });
}

TEST(LinearProgram, AProhibitiveCostDoesNotHideTheOthers) {
  Random random(10);
  const Scratch folder;
  const auto feasible = [](const Vector& w) {
    return w[0] + w[1] + w[2] + w[3] == 2 && w[2] + w[3] + w[4] >= 1 && w[3] + w[4] + w[5] <= 2;
  };
  for (int trial = 0; trial < 450; ++trial) {
    const auto costs = with_prohibitive_costs(random, 6);
    const auto file = folder.write(
        "p.lp", concat("Minimize\n", to_text(costs[3]), " d + ", to_text(costs[4]), " e + ",
                       to_text(costs[5]), " f\nSubject To\n a + b + c + d = 2\n c + d + e >= 1\n",
                       " d + e + f <= 2\nBounds\n a <= 1 b <= 1 c <= 1 d <= 1 e <= 1 f <= 1\n",
                       trial % 3 == 0 ? "Binary\n a b c d e f\n" : "", "End\n"));
    const LinearProgram program({file, {"a", "b", "c"}, {}, trial % 3 == 1});
    expect_no_better_subset(costs, solve(program, {costs[0], costs[1], costs[2]}), feasible);
  }
}

TEST(LinearProgram, ALargeCostIsPaidWhereEnoughSmallOnesOutweighIt) {
  const Scratch folder;
  const auto file = folder.write(
      "p.lp", "Minimize\n 1e7 build\nSubject To\n x - 1e8 build <= 0\nBinary\n build\nEnd\n");
  EXPECT_EQ(solve(LinearProgram({file, {"x"}}), {-0.11}), (Vector{1e8, 1}));
  EXPECT_EQ(solve(LinearProgram({file, {"x"}}), {-0.09}), (Vector{0, 0}));
}

TEST(Problems, AProhibitiveCostDoesNotHideTheOthers) {
  Random random(11);
  const Graph chain{{{0, 1, 0}, {0, 1, 1}, {1, 2, 2}, {1, 2, 3}, {2, 3, 4}, {2, 3, 5}}};
  Graph cyclic = chain;
  cyclic.edges.push_back({3, 0, 0});
  const auto is_path = [](const Vector& w) {
    return w[0] + w[1] == 1 && w[2] + w[3] == 1 && w[4] + w[5] == 1;
  };
  for (int trial = 0; trial < 500; ++trial) {
    auto costs = with_prohibitive_costs(random, 6);
    expect_no_better_subset(costs, solve(ShortestPath({chain, 0, 3}), costs), is_path);
    expect_no_better_subset(costs, solve(ShortestPath({cyclic, 0, 3}), costs), is_path);
    expect_no_better_subset(costs, solve(TopK({.k = 3}), costs),
                            [](const Vector& w) { return dot(w, w) == 3; });
    for (double& cost : costs) cost = -cost;
    const Vector weights{3, 2, 4, 1.5, 2.5, 3.5};
    expect_no_better_subset(costs, solve(Knapsack({{3, 2, 4, 1.5, 2.5, 3.5}, 8}), costs),
                            [&](const Vector& w) { return dot(w, weights) <= 8; });
  }
  // Of independent assets, each is held in proportion to its return.
  const Portfolio portfolio({{3, 3, {1, 0, 0, 0, 1, 0, 0, 0, 1}}, 0.5});
  for (const double loss : {1.0, 1e12, 1e308}) {
    EXPECT_THAT(solve(portfolio, {-3e-3, -4e-3, loss}), Near(Vector{0.3, 0.4, 0}, 1e-9));
  }
}

TEST(LinearProgram, ABigMLetsNothingThrough) {
  Random random(12);
  const Scratch folder;
  for (int trial = 0; trial < 120; ++trial) {
    const double big = std::array{1e5, 1e6, 1e7, 1e9, 1e12}[trial % 5];
    const double need = std::array{0.25, 5.0, 700.0}[trial % 3];
    const auto costs = uniform_vector(random, 3, 1, 9);
    std::string text = "Minimize\n 30 bought + 20 on0 + 21 on1 + 5 on2\nSubject To\n";
    for (int i = 0; i < 3; ++i) text += concat(" x", i, " - ", big, " on", i, " <= 0\n");
    text += concat(" x0 + x1 + x2 + bought ", trial % 2 == 0 ? "= " : ">= ", need,
                   "\nBinary\n on0 on1 on2\nEnd\n");
    const LinearProgram program({folder.write("p.lp", text), {"x0", "x1", "x2"}});
    const auto decision = solve(program, costs);
    for (size_t i = 0; i < 3; ++i) ASSERT_LE(decision[i], big * decision[4 + i] + 1e-7) << trial;
    ASSERT_NEAR(
        program.cost({}, costs, decision),
        std::min({30 * need, 20 + costs[0] * need, 21 + costs[1] * need, 5 + costs[2] * need}),
        1e-5)
        << trial;
  }
}

TEST(LinearProgram, ARowIsNotBrokenByLessThanHighsNotices) {
  const Scratch folder;
  const auto file = folder.write(
      "p.lp", "Minimize\n a\nst\n 0.5000004 a + 0.5000004 b + 0.1 c <= 1\nBinary\n a b c\nEnd\n");
  EXPECT_EQ(solve(LinearProgram({file, {"a", "b", "c"}}), {-3, -2, -1}), (Vector{1, 0, 1}));
}

TEST(LinearProgram, ASemiContinuousVariableIsZeroOrInAnyRange) {
  const Scratch folder;
  const auto least = [&](const std::string& range, double need) {
    const auto text = concat("Minimize\n x\nst\n x >= ", need, "\n x <= 1e7\nBounds\n", range,
                             "\nSemi-continuous\n x\nEnd\n");
    return solve(LinearProgram({folder.write("p.lp", text), {"x"}}), {1})[0];
  };
  EXPECT_EQ(least("5 <= x <= 10", 0), 0);
  EXPECT_EQ(least("5 <= x <= 10", 1), 5);
  EXPECT_EQ(least("5 <= x", 1), 5);
  EXPECT_EQ(least("5 <= x", 3e5), 3e5);
  EXPECT_EQ(least("2e6 <= x <= 3e6", 1), 2e6);
  EXPECT_EQ(least("-9 <= x <= -5", -4), 0);
}

TEST(LinearProgram, AVariableIsSetOnlyToAValueThatTheFileAllows) {
  const Scratch folder;
  const auto set = [&](const std::string& kind, double value) {
    const auto text = "Minimize\n x\nst\n x + y = 9\nBounds\n y free\n" + kind + "\nEnd\n";
    return solve(LinearProgram({folder.write("p.lp", text), {"y"}, {{"x", Known{0}}}}), {0.1},
                 {value});
  };
  const std::string range = "5 <= x <= 10\n";
  for (const std::string& kind : {range + "Semi\n x", range + "General\n x\nSemi\n x"}) {
    EXPECT_EQ(set(kind, 7), (Vector{2, 7}));
    EXPECT_EQ(set(kind, 0), (Vector{9, 0}));
    EXPECT_THAT([&] { set(kind, 3); }, Refuses("infeasible unless it is 0 or from 5 to 10"));
  }
  EXPECT_EQ(set(range + "General\n x", 6), (Vector{3, 6}));
  EXPECT_THAT([&] { set(range + "General\n x", 6.5); }, Refuses("unless it is a whole number"));
  EXPECT_THAT([&] { set("Binary\n x", 2); }, Refuses("\"x\" is set to 2"));
  EXPECT_EQ(set("x = 0", -4), (Vector{13, -4}));
}

TEST(Problems, RefuseBadInputByName) {
  const Scratch folder;
  const auto program = [&](const std::string& text, const char* item = "x") {
    return
        [&folder, text, item] { solve(LinearProgram({folder.write("p.lp", text), {item}}), {1}); };
  };
  EXPECT_THAT(program("Minimize\n x\nSubject To\n x >= 2\n x <= 1\nEnd\n"),
              Refuses("p.lp is infeasible"));
  EXPECT_THAT(program("Minimize\n x\nSubject To\n x >= 2\nEnd\n"),
              Refuses("nothing limits \"x\" from above"));
  EXPECT_THAT(program("Minimize\n x - y\nSubject To\n x <= 2\nEnd\n"),
              Refuses("p.lp is unbounded"));
  EXPECT_THAT(program("Minimize\n x\nSubject To\n x <= 2\nEnd\n", "z"),
              Refuses("no variable \"z\""));
  EXPECT_THAT(program("Minimize\n x + [ x^2 ] / 2\nSubject To\n x <= 2\nEnd\n"),
              Refuses("quadratic"));
  EXPECT_THAT(program("name,from,to\n"), Refuses("not a linear program"));
  EXPECT_THAT([] { solve(TopK({.k = 3}), {1, 2}); }, Refuses("k is 3, but there are only 2"));
  EXPECT_THAT([] { solve(Knapsack({{1, -1}, 3}), {1, 2}); }, Refuses("weight"));
  EXPECT_THAT([] { Portfolio({{2, 2, {1, 2, 2, 1}}, 1}); }, Refuses("not positive semidefinite"));
  EXPECT_THAT([] { Portfolio({{2, 2, {1, 0.5, 0, 1}}, 1}); }, Refuses("not symmetric"));
  EXPECT_THAT([] { decide(Choice(), {.labels = {1, 2}}, {1, 2, {kNaN, 1}}); },
              Refuses("not a finite number"));
}

}  // namespace
}  // namespace pllf::test
