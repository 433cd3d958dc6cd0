#include "pllf/piecewise.hpp"
#include "support.hpp"

namespace pllf::test {
namespace {

TEST(Objective, GradientsMatchFiniteDifferences) {
  Random random(1);
  for (int trial = 0; trial < 20; ++trial) {
    Dataset data = linear_data(random, 15, 1, 2);
    if (trial % 2 == 0) vary_rows(data, random);
    const auto at = normal_matrix(random, 15, 2);
    const PiecewiseLoss piecewise(data, {random_loss(random), random_loss(random)});
    expect_finite_differences(piecewise, at);
    expect_finite_differences(piecewise, at, std::vector{3.0, 8.0});
    expect_finite_differences(SquaredError(data), at);
  }
}

TEST(Objective, CurvatureIsPositiveAndFollowsTheUnits) {
  Random random(2);
  for (int trial = 0; trial < 20; ++trial) {
    const Loss loss = random_loss(random);
    const Dataset unit = linear_data(random, 50, 1, 1);
    auto at = normal_matrix(random, 50, 1);
    at[0] = unit.labels[0];
    const auto curvature = [&](double factor) {
      const Dataset data{.labels = times(unit.labels, factor)};
      const PiecewiseLoss objective(data, loss.rescaled(factor));
      const auto predictions = times(at, factor);
      Matrix<double> result(50, 1);
      objective.evaluate({.predictions = predictions,
                          .curvature = result,
                          .smoothing = objective.smoothing(predictions)});
      return times(result, factor);
    };
    EXPECT_THAT(curvature(1), testing::Each(testing::Gt(0)));
    EXPECT_LT(rms_difference(curvature(1), curvature(1e-6)), 1e-9);
  }
}

TEST(Objective, MiniBatchesKeepTheirRowsCosts) {
  Random random(3);
  Dataset data = linear_data(random, 12, 1, 1);
  vary_rows(data, random);
  data.starts = {0, 3, 4, 9, 12};
  const auto at = normal_matrix(random, 12, 1);
  const std::vector<size_t> decisions{3, 0};
  const auto rows = data.rows_of(decisions);
  const auto expect_same = [&](const Objective& objective) {
    Matrix<double> whole(12, 1);
    std::vector<double> part(rows.size());
    objective.evaluate({.predictions = at, .gradient = whole});
    objective.evaluate({.predictions = at.select(rows), .decisions = decisions, .gradient = part});
    EXPECT_THAT(part, Near(whole.select(rows), 1e-14));
  };
  expect_same(PiecewiseLoss(data, random_loss(random)));
  expect_same(SquaredError(data));
}

TEST(Objective, TheConstantOfAConvexLossBeatsEveryKink) {
  Random random(4);
  for (int trial = 0; trial < 20; ++trial) {
    Dataset data = linear_data(random, 30, 1, 1);
    vary_rows(data, random);
    const Loss loss = random_loss(random, true);
    const PiecewiseLoss objective(data, loss);
    const auto risk = [&](double c) {
      return objective.evaluate({.predictions = std::vector(30, c)});
    };
    const double least = risk(objective.constant()[0]);
    for (size_t i = 0; i < 30; ++i) {
      if (std::isnan(data.labels[i])) continue;
      for (const double t : loss.breakpoints()) {
        ASSERT_LE(least, risk(data.labels[i] - t * data.scales[i]) + 1e-9);
      }
    }
  }
}

TEST(Objective, UsesOnlySumsThatAClusterCanReduce) {
  Random random(5);
  Dataset data = linear_data(random, 40, 1, 1);
  const Dataset doubled = data.select([] {
    auto twice = index_range(0, 80);
    for (size_t& i : twice) i %= 40;
    return twice;
  }());
  int calls = 0;
  const AllReduce with_a_twin = [&](std::span<double> sums) {
    ++calls;
    for (double& sum : sums) sum *= 2;
  };
  const Loss loss = Loss::quantile(0.31);
  EXPECT_THAT(PiecewiseLoss(data, loss).constant({}, with_a_twin),
              Near(PiecewiseLoss(doubled, loss).constant(), 1e-9));
  EXPECT_GT(calls, 5);
}

TEST(Dataset, RefusesBadInputWithTheCause) {
  Random random(6);
  const Dataset good = linear_data(random, 5, 2, 1);
  const auto with = [&](auto change) {
    Dataset data = good;
    change(data);
    return [data] { const SquaredError objective(data); };
  };
  EXPECT_THAT(with([](Dataset& d) { d.labels[3] = kInfinity; }), Refuses("row 3 is infinite"));
  EXPECT_THAT(with([](Dataset& d) { d.labels = {4, 1}; }), Refuses("5 rows of features but 4"));
  EXPECT_THAT(with([](Dataset& d) { d.weights = {1, 1, -1, 1, 1}; }), Refuses("weight of row 2"));
  EXPECT_THAT(with([](Dataset& d) { d.weights.assign(5, 0); }), Refuses("every sample weight"));
  EXPECT_THAT(with([](Dataset& d) { d.scales = {1}; }), Refuses("5 are needed"));
  EXPECT_THAT(with([](Dataset& d) { d.starts = {0, 3, 3, 5}; }), Refuses("starts must rise"));
  EXPECT_THAT([] { Features(Matrix<float>(1, 1, {static_cast<float>(kInfinity)})); },
              Refuses("infinite"));
}

}  // namespace
}  // namespace pllf::test
