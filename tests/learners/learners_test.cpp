// What every learner must do.

#include "pllf/learners.hpp"

#include "pllf/centred_loss.hpp"
#include "pllf/decision_losses.hpp"
#include "pllf/margin_loss.hpp"
#include "pllf/piecewise.hpp"
#include "pllf/problems.hpp"
#include "pllf/ridge.hpp"
#include "support.hpp"

namespace pllf::test {
namespace {

constexpr double kNormal90 = 1.2816;  // The 0.9 quantile of a standard normal.

class EveryLearner : public testing::TestWithParam<std::string> {
 protected:
  static std::shared_ptr<const Learner> learner() {
    const std::map<std::string, Parameters> modest{
        {"linear", {}},
        {"forest", {{"rounds", "64"}, {"trees", "6"}, {"depth", "4"}}},
        {"networks", {{"hidden", "16,16"}, {"effort", "1600"}, {"count", "2"}}},
        {"xgboost", {{"rounds", "150"}, {"eta", "0.1"}, {"max_depth", "2"}, {"subsample", "0.8"}}},
        {"mlp", {{"hidden", "16"}, {"epochs", "60"}, {"batch", "200"}, {"rate", "0.005"}}}};
    return make_learner(GetParam(),
                        modest.contains(GetParam()) ? modest.at(GetParam()) : Parameters());
  }

  static Matrix<double> fitted(const Objective& objective, const FitOptions& options = {}) {
    const auto& features = objective.data().features;
    return learner()->fit(features, objective, options)->predict(features);
  }

  // label = 10 + 3 x + noise(x), where x is 0 or 1.
  static Dataset two_groups(auto noise) {
    constexpr size_t kRows = 8000;
    Random random(1);
    Matrix<float> x(kRows, 1);
    Matrix<double> labels(kRows, 1);
    for (size_t i = 0; i < kRows; ++i) {
      x[i] = static_cast<float>(i % 2);
      labels[i] = 10 + 3 * x[i] + noise(random, x[i]);
    }
    return {.features = x, .labels = labels};
  }
};
INSTANTIATE_TEST_SUITE_P(BuiltIn, EveryLearner, testing::ValuesIn(learner_names()),
                         [](const auto& named) { return named.param; });

TEST_P(EveryLearner, RecoversKnownQuantilesOfSkewedNoise) {
  const Dataset data = two_groups(
      [](Random& random, double x) { return -(1 + x) * std::log(1 - random.uniform()); });
  for (const double level : {0.2, 0.5, 0.9}) {
    const auto predictions = fitted(PiecewiseLoss(data, Loss::quantile(level)));
    const double quantile = -std::log(1 - level);
    EXPECT_NEAR(predictions[0], 10 + quantile, 0.04 + 0.05 * quantile) << level;
    EXPECT_NEAR(predictions[1], 13 + 2 * quantile, 0.08 + 0.1 * quantile) << level;
  }
}

TEST_P(EveryLearner, RecoversEachRowsOwnQuantile) {
  Dataset data = two_groups([](Random& random, double) { return random.normal(); });
  data.under = data.over = data.labels;
  for (size_t i = 0; i < data.rows(); ++i) {
    data.under[i] = i % 2 == 0 ? 9 : 1;
    data.over[i] = i % 2 == 0 ? 1 : 9;
  }
  const auto predictions = fitted(PiecewiseLoss(data, Loss::absolute()));
  EXPECT_NEAR(predictions[0], 10 + kNormal90, 0.1);
  EXPECT_NEAR(predictions[1], 13 - kNormal90, 0.1);
}

TEST_P(EveryLearner, StretchesTheBreakpointsByEachRowsScale) {
  Dataset data = two_groups([](Random& random, double x) { return (1 + 4 * x) * random.normal(); });
  for (size_t i = 0; i < data.rows(); ++i) data.scales.push_back(i % 2 == 0 ? 1 : 5);
  const auto predictions =
      fitted(PiecewiseLoss(data, Loss({.breakpoints = {0, 1}, .slopes = {-1, 1, 20}})));
  // The slopes balance at c with 1 - 2 Phi(c) + 19 (1 - Phi(c + 1)) = 0.
  constexpr double kBalance = 0.845;
  EXPECT_NEAR(predictions[0], 10 + kBalance, 0.15);
  EXPECT_NEAR(predictions[1], 13 + 5 * kBalance, 0.5);
}

TEST_P(EveryLearner, LeavesOutMissingLabelsAndRowsOfNoWeight) {
  Dataset data = two_groups([](Random& random, double) { return random.normal(); });
  data.weights.assign(data.rows(), 1e-3);
  for (size_t i = 0; i < 2400; ++i) data.labels[i] = kNaN;
  for (size_t i = 2400; i < 4000; ++i) {
    data.labels[i] = 1e3;
    data.weights[i] = 0;
  }
  EXPECT_NEAR(fitted(PiecewiseLoss(data, Loss::quantile(0.9)))[1], 13 + kNormal90, 0.15);
  EXPECT_NEAR(fitted(SquaredError(data))[1], 13, 0.1);
}

TEST_P(EveryLearner, RescalingTheLabelsRescalesTheModel) {
  Random random(2);
  const Dataset data = linear_data(random, 300, 3, 2);
  for (const Loss& loss : {Loss::quantile(0.8), random_loss(random), random_loss(random, true)}) {
    const auto expected = fitted(PiecewiseLoss(data, loss));
    for (const double factor : {1e-6, 1e6}) {
      const Dataset scaled{.features = data.features, .labels = times(data.labels, factor)};
      EXPECT_LT(
          rms_difference(times(fitted(PiecewiseLoss(scaled, loss.rescaled(factor))), 1 / factor),
                         expected),
          1e-4);
    }
  }
}

TEST_P(EveryLearner, LearnsToDecideUnderEachDecisionLoss) {
  Random random(3);
  const Dataset data = linear_data(random, 600, 3, 6, 0.5);
  const TopK problem({.k = 2, .maximize = true});
  const Hindsight hindsight(problem, data);
  const auto pilot =
      make_learner("linear")->fit(data.features, SquaredError(data))->predict(data.features);
  const Rivals rivals(problem, data, pilot, {});
  const double blind = hindsight.regret({600, 6});
  const auto expect_learns = [&](const Objective& objective) {
    EXPECT_LT(hindsight.regret(fitted(objective)), hindsight.regret(pilot) + 0.06 * blind);
  };
  expect_learns(CentredLoss(data));
  expect_learns(SpoPlus(hindsight));
  expect_learns(SpoPlus(hindsight, 0.1));
  expect_learns(PerturbedLoss(hindsight, {.sigma = 0.5}));
  expect_learns(MarginLoss(data, rivals, Loss::absolute()));
}

TEST_P(EveryLearner, AddsToStartingPredictions) {
  Dataset data = two_groups([](Random& random, double) { return 50 * random.normal(); });
  auto start = data.labels;
  for (size_t i = 0; i < start.size(); ++i) start[i] -= i % 2 == 0 ? 1 : 4;
  const auto predictions = fitted(SquaredError(data), {.start = start});
  EXPECT_NEAR(predictions[0], 1, 0.05);
  EXPECT_NEAR(predictions[1], 4, 0.05);
}

TEST_P(EveryLearner, StopsAtACheckpointWithThatModelAndReloadsIt) {
  Random random(4);
  const Dataset data = linear_data(random, 300, 3, 2);
  const auto staged = GetParam() == "linear" ? ridge_path() : learner();
  std::vector<Matrix<double>> stages;
  const auto fit = [&](size_t most) {
    stages.clear();
    return staged->fit(data.features, SquaredError(data),
                       {.seed = 5, .checkpoint = [&](const Model& model) {
                          stages.push_back(model.predict(data.features));
                          return stages.size() < most;
                        }});
  };
  const auto whole = fit(100);
  const auto third = stages.at(2);
  EXPECT_LT(rms_difference(whole->predict(data.features), stages.back()), 1e-5);
  const auto early = fit(3);
  EXPECT_LT(rms_difference(early->predict(data.features), third), 1e-5);
  EXPECT_GT(rms_difference(whole->predict(data.features), third), 0.1);

  const Scratch folder;
  const auto loaded =
      make_learner(staged->name(), staged->parameters())->load(early->save(folder / "m"));
  EXPECT_LT(rms_difference(loaded->predict(data.features), third), 1e-5);
}

TEST_P(EveryLearner, FitsConstantLabels) {
  Random random(5);
  Dataset data = linear_data(random, 50, 2, 1);
  std::ranges::fill(data.labels, 0.1);
  EXPECT_LT(rms_difference(fitted(PiecewiseLoss(data, random_loss(random))), data.labels), 1e-9);
  EXPECT_LT(rms_difference(fitted(SquaredError(data)), data.labels), 1e-9);
}

TEST_P(EveryLearner, RefusesMismatchedShapes) {
  Random random(6);
  Dataset data = linear_data(random, 30, 2, 1);
  const Features other = normal_matrix<float>(random, 20, 3);
  EXPECT_THAT([&] { learner()->fit(other, SquaredError(data)); }, Refuses("20 rows of features"));
  EXPECT_THAT([&] { learner()->fit(data.features, SquaredError(data))->predict(other); },
              Refuses("takes 2 features"));
  EXPECT_THAT([&] { make_learner(GetParam(), {{"epoch", "1"}}); },
              Refuses("no parameter \"epoch\""));
  std::ranges::fill(data.labels, kNaN);
  EXPECT_THAT([&] { fitted(SquaredError(data)); }, Refuses("no label"));
}

TEST(Learners, TheBlendedOnesLearnACurveWithGapsAndStayBoundedFarFromIt) {
  Random random(7);
  Matrix<float> x = normal_matrix<float>(random, 6000, 20);
  Matrix<double> truth(6000, 9);
  for (size_t i = 0; i < x.rows(); ++i) {
    const bool gap = i % 5 == 0;
    for (size_t t = 0; t < truth.cols(); ++t) {
      truth(i, t) = (t % 2 == 0 ? 1 : -1) * (gap ? 2 : std::sin(2 * x(i, 17))) +
                    (t == 8 ? std::abs(x(i, 1)) : 0);
    }
    if (gap) x(i, 17) = static_cast<float>(kNaN);
  }
  const Dataset exact{.features = x, .labels = truth};
  Dataset data = exact.select(index_range(0, 3000));
  for (double& label : data.labels) label += 0.3 * random.normal();
  const Dataset fresh = exact.select(index_range(3000, 6000));
  for (const char* name : {"forest", "boosted", "networks"}) {
    const auto model = make_learner(name)->fit(data.features, SquaredError(data));
    EXPECT_LT(rms_difference(model->predict(fresh.features), fresh.labels), 0.3) << name;
    EXPECT_THAT(model->predict(Matrix<float>(1, 20, std::vector(20, 1e30F))),
                testing::Each(testing::DoubleNear(0, 30)))
        << name;
  }
}

TEST(Learners, ARidgeChoosesItsPenaltyByWhatItsRowsAreWorth) {
  const auto chosen = [](double signal, size_t copies) {
    Random random(8);
    Dataset data{.features = normal_matrix<float>(random, 160, 30), .labels = {160, 1}};
    for (size_t i = 0; i < 160; ++i) {
      data.labels[i] = signal * data.features.values()(i, 0) + random.normal();
    }
    auto rows = index_range(0, 160 * copies);
    for (size_t& row : rows) row /= copies;
    const Dataset repeated = data.select(rows);
    const auto fit = [&](std::optional<double> penalty) {
      return ridge_pilots()
          .at(penalty)
          ->fit(repeated.features, SquaredError(repeated))
          ->predict(data.features);
    };
    return std::ranges::min({30.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-5}, {},
                            [&](double penalty) { return rms_difference(fit(penalty), fit({})); });
  };
  // The best penalty is the features over the rows, times the noise over the signal.
  EXPECT_THAT(chosen(1, 1), testing::AnyOf(0.1, 0.3));
  EXPECT_LE(chosen(10, 1), 0.01);
  EXPECT_GE(chosen(0, 1), 3);
  EXPECT_GE(chosen(0, 20), 1);  // Copies of a row are no new evidence.
}

TEST(Learners, ASearchDoesNotTouchAFrameworkThatIsMissing) {
  const Dataset data{.features = Matrix<float>(30, 1), .labels = Matrix<double>(30, 2)};
  // Constructing either of the two would fail on this device.
  const auto learners = search_learners("auto", data, "no-such-device", true, {"mlp", "xgboost"});
  ASSERT_EQ(learners.size(), 1);
  EXPECT_EQ(learners[0]->name(), "linear");
  EXPECT_THROW(search_learners("xgboost", data, "no-such-device", false, {"xgboost"}), Error);
}

}  // namespace
}  // namespace pllf::test
