// Times the plugins and the solvers beside their baselines, in turn, on one thread. Given a case's
// folder, it prints the seconds of the paper's search with a linear model instead.

#include <ATen/Parallel.h>

#include <chrono>

#include "case.hpp"
#include "driver.hpp"
#include "pllf/learners.hpp"
#include "pllf/linear_program.hpp"
#include "pllf/nn/loss.hpp"
#include "pllf/paper.hpp"
#include "pllf/problems.hpp"
#include "pllf/shortest_path.hpp"
#include "pllf/xgb/objective.hpp"
#include "synthetic.hpp"

namespace pllf::experiments {
namespace {

// The least of three means, each over at least a tenth of a second.
double microseconds(const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  double least = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 3; ++round) {
    const auto start = Clock::now();
    double calls = 0;
    std::chrono::duration<double, std::micro> spent{};
    for (; spent.count() < 1e5; spent = Clock::now() - start, ++calls) work();
    least = std::min(least, spent.count() / calls);
  }
  return least;
}

void report(const std::string& work, const char* baseline, double theirs, double ours) {
  const auto shown = [](double time) { return fixed(time, time < 10 ? 2 : 0); };
  print_row({work, baseline, shown(theirs), shown(ours), fixed(theirs / ours, 1)});
}

void time_torch_loss() {
  at::set_num_threads(1);
  const Loss loss({.breakpoints = {-3, -2, -1.4, -1, -0.2, 0, 0.2, 0.4, 0.8, 1.2, 1.8, 3.2},
                   .slopes = {-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6, 7}});
  const auto breakpoints = torch::tensor(loss.breakpoints());
  const auto slopes = torch::tensor(loss.slopes());
  const auto intercepts = torch::tensor(loss.intercepts());
  const nn::PLLFLossOptions options(loss);
  for (const int64_t size : {1'000, 10'000, 100'000, 1'000'000, 10'000'000}) {
    const auto input = torch::randn({size}).requires_grad_();
    const auto target = torch::randn({size});
    const auto both_ways = [&](auto forward) {
      return microseconds([&] {
        input.mutable_grad().reset();
        forward().backward();
      });
    };
    const double ours = both_ways([&] { return nn::pllf_loss(input, target, options); });
    const double gathered = both_ways([&] {
      const auto residual = target - input;
      const auto interval = at::bucketize(residual.detach(), breakpoints);
      return (slopes.gather(0, interval) * residual + intercepts.gather(0, interval)).mean();
    });
    const auto work = concat("Torch loss and gradient, ", size, " elements");
    report(work, "`bucketize` and `gather`", gathered, ours);
    if (size == 1'000) {
      report(work, "`sum`, which is autograd's own cost", both_ways([&] { return input.sum(); }),
             ours);
    }
    report(work, "`l1_loss`", both_ways([&] { return at::l1_loss(input, target); }), ours);
  }
}

void time_boosting() {
  Random random(0);
  const Dataset data = random_world(10, 1, random, [](Random& source) { return source.normal(); })
                           .draw(1'000'000, random)
                           .data;
  const auto matrix = xgb::make_matrix(data.features.values(), data.labels);
  const auto ten_rounds = [&](Parameters parameters, auto update) {
    parameters["nthread"] = "1";
    return microseconds([&] {
      const auto booster = xgb::make_booster(matrix.get(), parameters);
      for (int round = 0; round < 10; ++round) update(booster.get(), round);
    });
  };
  const xgb::Objective objective(Loss::absolute());
  const double theirs =
      ten_rounds({{"objective", "reg:absoluteerror"}}, [&](BoosterHandle booster, int round) {
        xgb::check(XGBoosterUpdateOneIter(booster, round, matrix.get()));
      });
  report("10 rounds of XGBoost, 1,000,000 rows", "`reg:absoluteerror`", theirs,
         ten_rounds({}, [&](BoosterHandle booster, int round) {
           objective.update(booster, matrix.get(), round);
         }));
}

// `rows` are the problem's constraints on x0, x1, ..., which lie between 0 and 1.
void time_solver(const char* work, const Problem& ours, size_t items, const std::string& rows,
                 bool whole) {
  std::vector<std::string> names;
  std::string bounds = whole ? "Binary\n" : "Bounds\n";
  for (size_t i = 0; i < items; ++i) {
    bounds += names.emplace_back(concat("x", i)) + (whole ? "\n" : " <= 1\n");
  }
  const auto highs =
      program_from_text("Minimize\n x0\nSubject To\n" + rows + bounds + "End\n", names, true);

  Random random(0);
  Matrix<double> costs(200, items);
  for (double& cost : costs) cost = ours.sign() * random.uniform(1, 2);
  std::vector<double> decision(items);
  // HiGHS gets them as one batch, so that it starts once and goes on from each solution.
  Matrix<double> decisions(costs.rows(), items);
  const double theirs = microseconds([&] { highs->minimise_each({items}, costs, decisions); });
  const double own = microseconds([&] {
    for (size_t i = 0; i < costs.rows(); ++i) ours.minimise({items}, costs.row(i), decision);
  });
  const auto count = static_cast<double>(costs.rows());
  report(work, "HiGHS", theirs / count, own / count);
}

void time_solvers() {
  Graph grid;
  std::vector<std::string> balance(25);
  for (size_t node = 0; node < 25; ++node) {
    for (const size_t next : {node % 5 < 4 ? node + 1 : 25, node + 5}) {
      if (next >= 25) continue;
      balance[node] += concat(" + x", grid.edges.size());
      balance[next] += concat(" - x", grid.edges.size());
      grid.edges.push_back({node, next, grid.edges.size()});
    }
  }
  std::string flow;
  for (size_t node = 0; node < 24; ++node) {
    flow += balance[node] + (node == 0 ? " = 1\n" : " = 0\n");
  }
  time_solver("A path on a 5 x 5 grid", ShortestPath({grid, 0, 24}), 40, flow, false);

  Random random(1);
  PerItem weights;
  std::string count;
  std::string load;
  for (size_t i = 0; i < 40; ++i) {
    const double weight = std::round(random.uniform(100, 900)) / 100;
    weights.settings.emplace_back(weight);
    count += concat(" + x", i);
    load += concat(" + ", weight, " x", i);
  }
  time_solver("The best 5 of 40", TopK({.k = 5}), 40, count + " = 5\n", false);
  time_solver("A knapsack of 40 items", Knapsack({weights, 80}), 40, load + " <= 80\n", true);
}

double paper_search_seconds(const std::filesystem::path& folder) {
  const Case given(folder);
  const size_t used = given.training().decisions() * 4 / 5;
  return 1e-6 * microseconds([&] {
           search_paper(given.training().select(index_range(0, used * 7 / 10)),
                        given.training().select(index_range(used * 7 / 10, used)), given.problem(),
                        paper_learner("linear"), {.threads = 1});
         });
}

}  // namespace
}  // namespace pllf::experiments

int main(int argc, char** argv) {
  using namespace pllf::experiments;
  return guarded([&] {
    if (argc == 2) {
      std::cout << paper_search_seconds(argv[1]) << '\n';
      return 0;
    }
    print_header({"Work", "Baseline", "Baseline, µs", "pllf, µs", "Ratio"});
    time_torch_loss();
    time_boosting();
    time_solvers();
    return 0;
  });
}
