#include "pllf/batch.hpp"
#include "support.hpp"
#include "vectors.hpp"

namespace pllf::test {
namespace {

Loss example() { return Loss({.breakpoints = {-10, 0, 20}, .slopes = {-3, -1, 1, 4}}); }

TEST(Loss, MatchesAWorkedExample) {
  struct Row {
    double residual, value, slope;
  };
  for (const auto [residual, value, slope] : {Row{-15, 25, -3},
                                              {-10, 10, -3},
                                              {-4, 4, -1},
                                              {0, 0, 0},
                                              {5, 5, 1},
                                              {20, 20, 1},
                                              {25, 40, 4}}) {
    EXPECT_EQ(example().value(residual), value) << residual;
    EXPECT_EQ(example().slope(residual), slope) << residual;
  }
}

TEST(Loss, IsTheIntegralOfItsSlope) {
  Random random(1);
  for (int trial = 0; trial < 50; ++trial) {
    const Loss loss = random_loss(random);
    const double end = 4 * random.normal();
    constexpr int kSteps = 20'000;
    double integral = 0;
    for (int i = 0; i < kSteps; ++i) {
      integral += loss.slope((i + 0.5) * end / kSteps) * end / kSteps;
    }
    EXPECT_NEAR(loss.value(end), integral, 1e-3 * integral);
  }
}

TEST(Loss, HasNamedForms) {
  EXPECT_EQ(Loss::absolute().value(-2), 2);
  EXPECT_DOUBLE_EQ(Loss::quantile(0.9).value(2), 1.8);
  EXPECT_DOUBLE_EQ(Loss::quantile(0.9).value(-2), 0.2);
  EXPECT_EQ(Loss::under_over(9, 1).value(2), 18);
  EXPECT_TRUE(example().convex());
  EXPECT_FALSE(Loss({.breakpoints = {0, 1}, .slopes = {-1, 2, 1}}).convex());
}

TEST(Loss, RefusesBadShapesWithTheReason) {
  const std::vector<std::pair<Loss::Shape, std::string>> cases{
      {{{}, {1}}, "include 0"},
      {{{-1, 1}, {-1, 1, 1}}, "include 0"},
      {{{0, 2, 1}, {-1, 1, 1, 1}}, "must increase"},
      {{{0, 0}, {-1, 1, 1}}, "must increase"},
      {{{0, kNaN}, {-1, 1, 1}}, "finite"},
      {{{0}, {-1, 1, 1}}, "need 2 slopes"},
      {{{0}, {1, 1}}, "left of 0 must be negative"},
      {{{0, 1}, {-1, 1, 0}}, "right of 0 must be positive"},
      {{{0}, {-1, kInfinity}}, "finite"}};
  for (const auto& one : cases) EXPECT_THAT([&] { return Loss(one.first); }, Refuses(one.second));
  EXPECT_THAT([] { Loss::quantile(1); }, Refuses("between 0 and 1"));
  EXPECT_THAT([] { Loss::under_over(1, -1); }, Refuses("must be positive"));
}

TEST(Loss, SurvivesJsonExactly) {
  Random random(2);
  for (int trial = 0; trial < 20; ++trial) {
    const Loss loss = random_loss(random);
    EXPECT_EQ(Loss::from_json(loss.to_json()), loss);
  }
  for (const char* text :
       {"", "[]", R"({"slopes": [-1, 1]})", R"({"breakpoints": ["a"], "slopes": []})"}) {
    EXPECT_THAT([&] { Loss::from_json(text); }, Refuses("a loss is written"));
  }
}

INSTANTIATE_TEST_SUITE_P(All, Vectors, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

template <class T>
void expect_batch_matches_scalars(Random& random, double tolerance) {
  const size_t targets = 1 + random.below(3);
  Dataset data =
      linear_data(random, random.below(2) == 0 ? 1 + random.below(40) : 1100, 1, targets);
  if (random.below(2) == 0) vary_rows(data, random);
  std::vector<Loss> losses{random_loss(random)};
  if (random.below(2) == 0) {
    while (losses.size() < targets) losses.push_back(random_loss(random));
  }
  const auto as = [](const auto& values) { return std::vector<T>(values.begin(), values.end()); };
  const auto predictions = as(normal_matrix(random, data.rows(), targets));
  const auto labels = as(data.labels);
  std::vector<T> values(labels.size());
  std::vector<T> gradient(labels.size());
  const double sum = evaluate(losses,
                              Batch<T>{predictions, labels, targets, as(data.weights),
                                       as(data.scales), as(data.under), as(data.over)},
                              {.values = values, .gradient = gradient});

  double total = 0;
  for (size_t i = 0; i < labels.size(); ++i) {
    const Loss& loss = losses[i % losses.size()];
    const double r = std::isnan(labels[i]) ? 0 : labels[i] - predictions[i];
    const bool varied = !data.weights.empty();
    const double scale = varied ? data.scales[i / targets] : 1;
    const double weight =
        varied ? data.weights[i / targets] * (r > 0 ? data.under : data.over)[i] : 1;
    const double value = weight * scale * loss.value(r / scale);
    ASSERT_NEAR(values[i], value, tolerance * (1 + value));
    ASSERT_NEAR(gradient[i], -weight * loss.slope(r / scale),
                tolerance * (1 + std::abs(gradient[i])));
    total += value;
  }
  EXPECT_NEAR(sum, total, tolerance * total);
}

TEST_P(Vectors, BatchesMatchTheScalarLoss) {
  Random random(3);
  for (int trial = 0; trial < 40; ++trial) {
    expect_batch_matches_scalars<double>(random, 1e-12);
    expect_batch_matches_scalars<float>(random, 2e-5);
  }
}

TEST_P(Vectors, BreakpointsZeroAndNaNFollowOneRule) {
  const std::vector<double> predictions{10, 0, -20, 0, kNaN};
  const std::vector<double> labels{0, 0, 0, kNaN, 0};
  std::vector<double> values(5);
  std::vector<double> gradient(5);
  Batch<double> batch{predictions, labels};
  evaluate(example(), batch, {.values = values, .gradient = gradient});
  EXPECT_THAT(gradient, testing::ElementsAre(3, 0, -1, 0, 0));
  EXPECT_THAT(values, testing::ElementsAre(10, 0, 20, 0, testing::IsNan()));
  batch.skip_missing = false;
  evaluate(example(), batch, {.values = values});
  EXPECT_THAT(values[3], testing::IsNan());
}

TEST(Batch, RefusesMismatchedShapes) {
  const std::vector<float> four(4);
  const std::vector<float> three(3);
  std::vector<float> out(4);
  const auto run = [&](Batch<float> batch, BatchResults<float> results = {}) {
    return [=] { evaluate(example(), batch, results); };
  };
  EXPECT_THAT(run({three, four}), Refuses("3 predictions for 4 labels"));
  EXPECT_THAT(run({four, four, 3}), Refuses("rows of 3 targets"));
  EXPECT_THAT(run({four, four, 1, three}), Refuses("needs 4 weights"));
  EXPECT_THAT(run({four, four}, {.hessian = out}), Refuses("smoothing scale"));
}

}  // namespace
}  // namespace pllf::test
