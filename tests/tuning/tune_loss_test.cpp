#include "pllf/tune_loss.hpp"

#include "pllf/linear.hpp"
#include "pllf/piecewise.hpp"
#include "pllf/problems.hpp"
#include "support.hpp"

namespace pllf::test {
namespace {

// Two routes share `shared` times a delay, at times huge, that no feature foretells.
Dataset routes(Random& random, size_t rows, double signal, double shared) {
  Matrix<float> x(rows, 2);
  Matrix<double> y(rows, 2);
  for (size_t i = 0; i < rows; ++i) {
    const double delay = shared * std::pow(random.normal(), 3);
    for (size_t t = 0; t < 2; ++t) {
      x(i, t) = static_cast<float>(random.normal());
      y(i, t) = 20 + signal * x(i, t) + delay + 0.5 * random.normal();
    }
  }
  return {x, y};
}

// A user's own code: a few steps of descent on a table of steps in each route's own feature.
Matrix<double> by_table(const Objective& objective, const Features& unseen) {
  const auto cell = [](const Features& x, size_t i, size_t t) {
    return 2 * static_cast<size_t>(std::clamp(4 * x.values()(i, t) + 8, 0.0F, 15.0F)) + t;
  };
  const auto constant = objective.constant();
  std::vector<double> table(32);
  const auto predict = [&](const Features& x) {
    Matrix<double> values(x.rows(), 2);
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = constant[i % 2] + table[cell(x, i / 2, i % 2)];
    }
    return values;
  };
  const Features& x = objective.data().features;
  std::vector<double> gradient(2 * x.rows());
  std::vector<double> curvature(gradient.size());
  for (std::uint64_t step = 0; step < 4; ++step) {
    const auto now = predict(x);
    objective.evaluate({now, {}, gradient, curvature, objective.smoothing(now), step});
    std::vector<std::pair<double, double>> sums(table.size(), {0, 1e-12});
    for (size_t i = 0; i < gradient.size(); ++i) {
      sums[cell(x, i / 2, i % 2)].first += gradient[i];
      sums[cell(x, i / 2, i % 2)].second += curvature[i];
    }
    for (size_t k = 0; k < table.size(); ++k) table[k] -= 0.3 * sums[k].first / sums[k].second;
  }
  return predict(unseen);
}

TEST(TuneLoss, ClaimsLittleOnNoiseAndItsIntervalCoversATrueGain) {
  constexpr int kTables = 20;
  const Choice problem;
  int claims = 0;
  int covered = 0;
  int shown = 0;
  for (int seed = 0; seed < kTables; ++seed) {
    Random random(seed);
    claims += tune_loss(routes(random, 150, 0, 1), problem, by_table).beats_squared_error() ? 1 : 0;

    const Dataset data = routes(random, 200, 0.5, 10);
    const Dataset fresh = routes(random, 2000, 0.5, 10);
    const auto tuned = tune_loss(data, problem, by_table);
    const auto regret = [&](const LossChoice& loss) {
      return Hindsight(problem, fresh)
          .regret(by_table(*make_objective(loss, problem, data), fresh.features));
    };
    const double truth = regret({}) - regret(tuned.loss);
    const Estimate& gain = tuned.squared_error.gain;
    covered += gain.low <= truth && truth <= gain.high ? 1 : 0;
    shown += truth > 0 ? 1 : 0;
  }
  EXPECT_LE(claims, 2);
  EXPECT_GE(covered, 17);
  EXPECT_GE(shown, 16);
}

TEST(TuneLoss, GivesTheSameResultOnAnyThreadsAndReportsItsProgress) {
  Random random(1);
  const Dataset data = routes(random, 100, 0.5, 4);
  double done = 0;
  const auto alone =
      tune_loss(data, Choice(), LinearLearner(), {.progress = [&](const Progress& now) {
                  EXPECT_GE(now.done, std::exchange(done, now.done));
                }});
  const auto together = tune_loss(data, Choice(), LinearLearner(), {.threads = 2});
  EXPECT_NEAR(done, 1, 1e-9);
  EXPECT_EQ(alone.loss, together.loss);
  EXPECT_EQ(alone.summary(), together.summary());
}

TEST(TuneLoss, GivesCodeThatTakesOnlyPiecewiseLossesOneForEachTarget) {
  Random random(2);
  const Dataset data = routes(random, 200, 1, 0);
  const Newsvendor problem({.underage = {9}, .overage = {1}});
  const auto train = [&](const std::vector<Loss>& losses, const Fold& fold) {
    const Dataset training = data.select(fold.training);
    return LinearLearner()
        .fit(training.features, PiecewiseLoss(training, losses))
        ->predict(data.select(fold.validation).features);
  };
  const std::vector<Loss> losses = tune_loss(Hindsight(problem, data), train);
  ASSERT_EQ(losses.size(), 2);
  EXPECT_GT(losses[0].slope(1e-9), -4 * losses[0].slope(-1e-9));
}

TEST(MakeObjective, EveryLossTrainsTheSameInAnyUnits) {
  Random random(3);
  const Dataset data = routes(random, 120, 1, 0);
  const Dataset scaled{data.features, times(data.labels, 1024)};
  const Choice problem;
  const Hindsight hindsight(problem, data);
  for (const auto& name : loss_names()) {
    if (name == "quantile") continue;
    const auto regret = [&](const Dataset& rows) {
      return hindsight.regret(
          by_table(*make_objective(LossChoice::named(name), problem, rows), data.features));
    };
    EXPECT_LT(regret(data), 0.7 * hindsight.regret(Matrix<double>(120, 2))) << name;
    EXPECT_NEAR(regret(scaled), regret(data), 0.01) << name;
  }
}

}  // namespace
}  // namespace pllf::test
