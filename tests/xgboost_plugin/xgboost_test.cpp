#include <set>

#include "pllf/boosting.hpp"
#include "pllf/piecewise.hpp"
#include "pllf/xgb/learner.hpp"
#include "pllf/xgb/objective.hpp"
#include "support.hpp"

namespace pllf::test {
namespace {

using xgb::check;

// A curved signal with skewed noise whose size varies.
Dataset curved_data(std::uint64_t seed, size_t rows, size_t targets = 1) {
  Random random(seed);
  const auto x = normal_matrix<float>(random, rows, 4);
  Matrix<double> labels(rows, targets);
  for (size_t i = 0; i < rows; ++i) {
    for (size_t t = 0; t < targets; ++t) {
      labels(i, t) = 50 + 3 * x(i, t) + 2 * std::sin(2 * x(i, 2)) -
                     (1 + std::abs(x(i, 3))) * std::log(random.uniform());
    }
  }
  return {.features = x, .labels = labels};
}

struct Training {
  explicit Training(const Dataset& data, Parameters parameters = {})
      : matrix(xgb::make_matrix(data.features.values(), data.labels)) {
    parameters.insert({{"nthread", "1"}, {"max_depth", "3"}});
    booster = xgb::make_booster(matrix.get(), parameters);
    const std::vector<float> weights(data.weights.begin(), data.weights.end());
    if (!weights.empty()) {
      check(XGDMatrixSetFloatInfo(matrix.get(), "weight", weights.data(), weights.size()));
    }
  }

  Training& run(const xgb::Objective& objective, int rounds) {
    for (int round = 0; round < rounds; ++round) {
      objective.update(booster.get(), matrix.get(), round);
    }
    return *this;
  }

  xgb::DMatrix matrix;
  xgb::Booster booster;
};

Matrix<double> stock_predictions(BoosterHandle booster, const Features& features) {
  const auto matrix = xgb::make_matrix(features.values());
  bst_ulong size = 0;
  const float* values = nullptr;
  check(XGBoosterPredict(booster, matrix.get(), 0, 0, 0, &size, &values));
  return {features.rows(), size / features.rows(), {values, values + size}};
}

Matrix<double> predictions_from_file(const std::filesystem::path& file, const Features& features) {
  const auto booster = xgb::make_booster(nullptr);
  check(XGBoosterLoadModel(booster.get(), file.c_str()));
  return stock_predictions(booster.get(), features);
}

Matrix<double> trained(const Dataset& data, const xgb::Objective& objective, int rounds,
                       const Parameters& parameters = {}) {
  return stock_predictions(Training(data, parameters).run(objective, rounds).booster.get(),
                           data.features);
}

TEST(XgbObjective, TrainsAsWellAsTheBuiltInAbsoluteAndQuantileObjectives) {
  const Dataset data = curved_data(1, 4000);
  const Dataset fresh = curved_data(2, 20000);
  for (const double level : {0.5, 0.9, 0.2}) {
    for (const auto& [eta, rounds] : {std::pair{"0.3", 50}, {"0.1", 100}, {"0.3", 10}}) {
      Parameters built_in{{"eta", eta}, {"objective", "reg:absoluteerror"}};
      if (level != 0.5) {
        built_in = {
            {"eta", eta}, {"objective", "reg:quantileerror"}, {"quantile_alpha", to_text(level)}};
      }
      const Training theirs(data, built_in);
      for (int round = 0; round < rounds; ++round) {
        check(XGBoosterUpdateOneIter(theirs.booster.get(), round, theirs.matrix.get()));
      }
      const xgb::Objective objective(Loss::quantile(level));
      Training ours(data, {{"eta", eta}});
      ours.run(objective, rounds);
      for (const Dataset* rows : {&data, &fresh}) {
        const auto matrix = xgb::make_matrix(rows->features.values(), rows->labels);
        EXPECT_LT(objective.evaluate(ours.booster.get(), matrix.get()),
                  1.02 * objective.evaluate(theirs.booster.get(), matrix.get()))
            << "level " << level << ", eta " << eta << ", rounds " << rounds
            << (rows == &data ? ", training" : ", fresh");
      }
    }
  }
}

TEST(XgbObjective, StartsFromEachTargetsBestConstantAndSavesIt) {
  const Dataset data = curved_data(3, 1001, 2);
  const xgb::Objective objective({Loss::quantile(0.9), Loss::absolute()});
  Training training(data, {{"eta", "0"}});
  objective.evaluate(training.booster.get(),
                     training.matrix.get());  // Users look before they train.
  training.run(objective, 1);
  const Scratch folder;
  check(XGBoosterSaveModel(training.booster.get(), (folder / "model.json").c_str()));
  const auto predictions = predictions_from_file(folder / "model.json", data.features);
  for (const auto& [t, rank] : {std::pair{0U, 900U}, {1U, 500U}}) {
    std::vector<double> sorted;
    for (size_t i = 0; i < data.rows(); ++i) sorted.push_back(data.labels(i, t));
    std::ranges::sort(sorted);
    EXPECT_NEAR(predictions(0, t), sorted[rank], 1e-4);
  }
}

TEST(XgbObjective, KeepsTheUsersOwnBaseScore) {
  const xgb::Objective objective(Loss::absolute());
  EXPECT_EQ(trained(curved_data(4, 100), objective, 1, {{"eta", "0"}, {"base_score", "7"}})[0], 7);
}

TEST(XgbObjective, IgnoresTheScaleOfSlopesWeightsAndLabels) {
  Dataset data = curved_data(5, 500);
  Random random(5);
  data.weights = uniform_vector(random, data.rows(), 0.5, 2);
  const Loss loss({.breakpoints = {-2, 0, 3}, .slopes = {-3, -1, 1, 4}});
  const Parameters parameters{{"learning_rate", "0.2"}};
  const auto expected = trained(data, xgb::Objective(loss), 8, parameters);
  EXPECT_GT(rms_difference(expected, trained(data, xgb::Objective(loss), 1, parameters)), 1);

  const Loss steep({.breakpoints = {-2, 0, 3}, .slopes = {-3e4, -1e4, 1e4, 4e4}});
  EXPECT_LT(rms_difference(trained(data, xgb::Objective(steep), 8, parameters), expected), 1e-3);
  for (const double factor : {1e-6, 1e6}) {
    Dataset scaled = data;
    scaled.labels = times(data.labels, factor);
    for (double& weight : scaled.weights) weight *= factor;
    const auto predictions = trained(scaled, xgb::Objective(loss.rescaled(factor)), 8, parameters);
    EXPECT_LT(rms_difference(times(predictions, 1 / factor), expected), 1e-3) << factor;
  }
}

TEST(XgbObjective, ItsMetricIsXgboostsOwnWeightedError) {
  Dataset data = curved_data(6, 300, 2);
  Random random(6);
  data.weights = uniform_vector(random, data.rows(), 0, 2);
  const xgb::Objective objective(Loss::absolute());
  Training training(data, {{"eval_metric", "mae"}});
  training.run(objective, 5);
  DMatrixHandle matrix = training.matrix.get();
  const char* name = "rows";
  const char* line = nullptr;
  check(XGBoosterEvalOneIter(training.booster.get(), 0, &matrix, &name, 1, &line));
  const std::string text = line;
  EXPECT_NEAR(objective.evaluate(training.booster.get(), matrix),
              std::stod(text.substr(text.find(':') + 1)), 1e-5);
}

TEST(XgbObjective, AppliesWeightsOnce) {
  // Two labels with weights of 2 and 1: the loss prefers the lighter one only if 3 * 1 > 1 * 2.
  Dataset data{
      .features = Matrix<float>(200, 1), .labels = {200, 1}, .weights = std::vector(200, 2.0)};
  for (size_t i = 0; i < 100; ++i) data.labels[i] = data.weights[i] = 1;
  const Parameters from_between{{"base_score", "0.5"}};
  EXPECT_NEAR(trained(data, xgb::Objective(Loss::under_over(3, 1)), 200, from_between)[0], 1, 0.05);
  EXPECT_NEAR(trained(data, xgb::Objective(Loss::under_over(1.5, 1)), 200, from_between)[0], 0,
              0.05);
}

TEST(XgbObjective, RefusesWhatItCannotTrain) {
  const Dataset data = curved_data(7, 50);
  const xgb::Objective objective(Loss::absolute());
  EXPECT_THAT([&] { trained({.features = data.features}, objective, 1); }, Refuses("no labels"));
  EXPECT_THAT([&] { trained(data, objective, 1, {{"objective", "count:poisson"}}); },
              Refuses("transform"));
  EXPECT_THAT([&] { trained(data, xgb::Objective({Loss::absolute(), Loss::absolute()}), 1); },
              Refuses("2 losses for 1"));
  EXPECT_THAT([] { xgb::BoostedLearner({.parameters = {{"max_dept", "3"}}}); },
              Refuses("max_dept"));
}

double absolute_error(BoosterHandle booster, const Dataset& data) {
  const auto predictions = stock_predictions(booster, data.features);
  double sum = 0;
  for (size_t i = 0; i < predictions.size(); ++i) sum += std::abs(predictions[i] - data.labels[i]);
  return sum / static_cast<double>(predictions.size());
}

TEST(XgbObjective, WhenBoundScoresOtherRowsOnTheirOwnLabels) {
  const Dataset data = curved_data(10, 200);
  const Dataset other = curved_data(11, 200);
  const PiecewiseLoss bound(data, Loss::absolute());
  const xgb::Objective objective(bound);
  Training training(data);
  training.run(objective, 5);
  for (const Dataset* rows : {&data, &other}) {
    EXPECT_NEAR(objective.evaluate(training.booster.get(), Training(*rows).matrix.get()),
                absolute_error(training.booster.get(), *rows), 1e-5);
  }
}

TEST(XgbObjective, WhenBoundTellsItsOwnMatrixFromOthersOfAsManyRows) {
  Dataset data = curved_data(12, 200);
  const Dataset other = curved_data(13, 200);
  const Matrix<double> zeros(200, 1);
  Random random(12);
  const std::vector<Dataset> own{data, {data.features}, {data.features, zeros}};
  const std::vector<Dataset> foreign{
      other,
      {other.features},
      {other.features, zeros},
      {data.features, other.labels},
      {.features = data.features, .weights = uniform_vector(random, 200, 1, 2)},
      curved_data(12, 199)};
  data.labels[3] = kNaN;
  for (const Dataset& rows : {data, Dataset{.labels = data.labels}}) {
    const PiecewiseLoss bound(rows, Loss::absolute());
    const xgb::Objective objective(bound);
    const auto expected = trained(own[0], objective, 3);
    for (const Dataset& same : own) EXPECT_EQ(trained(same, objective, 3), expected);
    const Training training(own[0]);
    for (const Dataset& unlike : foreign) {
      EXPECT_THAT([&] { trained(unlike, objective, 1); }, Refuses("not that dataset's"));
      EXPECT_THAT(
          [&] { objective.evaluate(training.booster.get(), Training(unlike).matrix.get()); },
          Refuses("not that dataset's"));
    }
  }
}

TEST(XgbObjective, ScoresABoosterWithALinkButAddsNoTreesToIt) {
  const Dataset data = curved_data(14, 200);
  const xgb::Objective objective(Loss::absolute());
  for (const std::string name : {"count:poisson", "reg:gamma", "reg:tweedie", "reg:squarederror"}) {
    Training training(data, {{"objective", name}});
    check(XGBoosterUpdateOneIter(training.booster.get(), 0, training.matrix.get()));
    const double before = absolute_error(training.booster.get(), data);
    EXPECT_NEAR(objective.evaluate(training.booster.get(), training.matrix.get()), before, 1e-5);
    if (name == "reg:squarederror") {
      EXPECT_LT(absolute_error(training.run(objective, 10).booster.get(), data), 0.6 * before);
    } else {
      EXPECT_THAT([&] { training.run(objective, 1); }, Refuses(name));
    }
  }
}

TEST(XgbObjective, RefusesColumnsInAnotherOrder) {
  const xgb::Objective objective(Loss::absolute());
  Training training(curved_data(15, 50));
  std::vector names{"a", "b", "c", "d"};
  check(XGBoosterSetStrFeatureInfo(training.booster.get(), "feature_name", names.data(), 4));
  training.run(objective, 1);
  std::swap(names[1], names[2]);
  check(XGDMatrixSetStrFeatureInfo(training.matrix.get(), "feature_name", names.data(), 4));
  EXPECT_THAT([&] { training.run(objective, 1); }, Refuses("feature 1 of the matrix is \"c\""));
}

// Notes the seeds that it is given.
class Noisy final : public Objective {
 public:
  explicit Noisy(const Dataset& data) : Objective(data), squared_(data) {}
  mutable std::set<std::uint64_t> seeds;

 private:
  double compute(const Request& request) const override {
    seeds.insert(request.seed);
    return squared_.evaluate(request);
  }
  SquaredError squared_;
};

TEST(XgbObjective, DrawsNewNoiseForEachTreeAndEachSeedOfTheBooster) {
  const Dataset data = curved_data(16, 50);
  const Noisy noisy(data);
  const xgb::Objective objective(noisy);
  for (const char* seed : {"1", "2", "1"}) {
    Training(data, {{"seed", seed}}).run(objective, 3).run(objective, 2);
  }
  EXPECT_EQ(noisy.seeds.size(), 10);
  xgb::BoostedLearner({.rounds = 4}).fit(data.features, noisy);
  EXPECT_EQ(noisy.seeds.size(), 14);
}

TEST(Cluster, WeighsRowsAlikeThoughEachWorkerScaledItsOwnWeights) {
  const Dataset light{.labels = {2, 1, {1, 3}}, .weights = {1, 1}};
  const Dataset heavy{.labels = {2, 1, {10, 20}}, .weights = {2, 6}};
  const std::vector<double> zeros(2);
  std::vector<double> sent;
  mean_loss(PiecewiseLoss(heavy, Loss::absolute()), zeros,
            [&](std::span<double> sums) { sent.assign(sums.begin(), sums.end()); });
  const auto add = [&](std::span<double> sums) {
    std::ranges::transform(sums, sent, sums.begin(), std::plus());
  };
  EXPECT_NEAR(mean_loss(PiecewiseLoss(light, Loss::absolute()), zeros, add),
              (1 + 3 + 2 * 10 + 6 * 20) / 10.0, 1e-12);
}

TEST(BoostedLearner, RefusesParametersThatWouldDoNothing) {
  for (const std::string name : {"scale_pos_weight", "random_state", "n_jobs", "num_class",
                                 "boost_from_average", "process_type", "name"}) {
    EXPECT_THAT([&] { xgb::BoostedLearner({.parameters = {{name, "1"}}}); }, Refuses(name));
  }
  EXPECT_THAT([] { xgb::BoostedLearner({.parameters = {{"eta", "1"}, {"learning_rate", "1"}}}); },
              Refuses("one parameter"));
}

TEST(BoostedLearner, SavesAStockBoosterInTheLabelsUnits) {
  Dataset data = curved_data(8, 400, 2);
  for (size_t i = 0; i < data.rows(); ++i) data.labels(i, 1) *= 10;
  for (const char* strategy : {"one_output_per_tree", "multi_output_tree"}) {
    const xgb::BoostedLearner learner(
        {.rounds = 10,
         .parameters = {
             {"multi_strategy", strategy}, {"num_parallel_tree", "2"}, {"rate_drop", "0.2"}}});
    const auto model = learner.fit(data.features, PiecewiseLoss(data, Loss::quantile(0.7)));
    const Scratch folder;
    EXPECT_LT(rms_difference(predictions_from_file(model->save(folder / "m"), data.features),
                             model->predict(data.features)),
              1e-3)
        << strategy;
  }
}

TEST(BoostedLearner, UnderSquaredErrorIsStockXgboost) {
  const Dataset data = curved_data(9, 500);
  const Training stock(data);
  for (int round = 0; round < 10; ++round) {
    check(XGBoosterUpdateOneIter(stock.booster.get(), round, stock.matrix.get()));
  }
  const auto model = xgb::BoostedLearner({.rounds = 10, .parameters = {{"max_depth", "3"}}})
                         .fit(data.features, SquaredError(data));
  EXPECT_LT(rms_difference(model->predict(data.features),
                           stock_predictions(stock.booster.get(), data.features)),
            1e-4);
}

}  // namespace
}  // namespace pllf::test
