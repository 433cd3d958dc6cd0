#include "pllf/paper.hpp"

#include <mutex>

#include "pllf/learners.hpp"
#include "pllf/problems.hpp"
#include "support.hpp"

namespace pllf::test {
namespace {

constexpr GaOptions kShort{.population = 8, .generations = 3};

TEST(Ga, MakesThePapersFitsAndImproves) {
  std::mutex mutex;
  std::vector<Loss> tried;
  const auto regret = [&](const Loss& loss) {
    const std::scoped_lock lock(mutex);
    tried.push_back(loss);
    return std::hypot(loss.slopes()[0] + 1.3, loss.slopes()[1] - 0.4, loss.slopes()[2] - 1);
  };
  const auto result = evolve({0, 1}, regret, 1);
  ASSERT_EQ(tried.size(), 236);
  ASSERT_EQ(result.history.size(), 15);
  EXPECT_TRUE(std::ranges::is_sorted(result.history, std::greater()));
  EXPECT_LT(result.history.back(), result.history.front() / 4);
  for (size_t i = 0; i < 40; ++i) {
    for (const double k : tried[i].slopes()) {
      EXPECT_THAT(std::abs(k), testing::AllOf(testing::Ge(0.1), testing::Le(2)));
    }
  }
  EXPECT_EQ(regret(result.best), result.history.back());
}

TEST(Ga, WithoutMutationAnOffspringLiesBetweenTwoParents) {
  std::vector<std::vector<double>> tried;
  with_threads(1, [&] {
    evolve({-1, 0, 1}, [&](const Loss& loss) { return tried.emplace_back(loss.slopes())[0]; }, 2,
           {.generations = 2, .mutation_rate = 0});
  });
  ASSERT_EQ(tried.size(), 54);
  const auto between = [](const auto& child, const auto& a, const auto& b) {
    const double share = a[0] == b[0] ? 0 : (child[0] - b[0]) / (a[0] - b[0]);
    return share >= 0 && share <= 1 && std::ranges::all_of(index_range(0, 4), [&](size_t k) {
             return std::abs(share * a[k] + (1 - share) * b[k] - child[k]) < 1e-9;
           });
  };
  for (const auto& child : std::span(tried).subspan(40)) {
    EXPECT_TRUE(std::ranges::any_of(index_range(0, 1600), [&](size_t pair) {
      return between(child, tried[pair / 40], tried[pair % 40]);
    }));
  }
}

class PaperMethod : public testing::TestWithParam<std::string> {
 protected:
  static PaperResult run(const Dataset& data, int threads = 0) {
    return tune_paper(data, Choice(), paper_learner(GetParam()),
                      {.seed = 3, .threads = threads, .ga = kShort});
  }

  Random random{3};
  Dataset routes = linear_data(random, 200, 3, 2);
};
INSTANTIATE_TEST_SUITE_P(BuiltIn, PaperMethod, testing::Values("linear", "xgboost", "mlp"),
                         [](const auto& named) { return named.param; });

TEST_P(PaperMethod, GivesTheSameModelAtAnyThreadCount) {
  const auto one = run(routes, 1);
  EXPECT_EQ(one.predictor.predict(routes), run(routes, 2).predictor.predict(routes));
  EXPECT_EQ(one.held_out, 40);
}

TEST_P(PaperMethod, RescalingTheLabelsRescalesTheModel) {
  const auto expected = run(routes);
  for (const double factor : {1e-6, 1e6}) {
    const auto result = run({.features = routes.features, .labels = times(routes.labels, factor)});
    EXPECT_EQ(result.ga.best.slopes(), expected.ga.best.slopes());
    EXPECT_LT(rms_difference(times(result.predictor.predict(routes), 1 / factor),
                             expected.predictor.predict(routes)),
              1e-4);
  }
}

TEST_P(PaperMethod, TheLastFifthReachesNeitherFittingNorChoosing) {
  Dataset changed = routes;
  auto x = routes.features.values();
  for (float& value : x.row(160, 40)) value *= 50;
  for (double& label : changed.labels.row(160, 40)) label *= -100;
  changed.features = x;
  const auto before = run(routes);
  const auto after = run(changed);
  EXPECT_EQ(after.ga.best, before.ga.best);
  EXPECT_GT(after.regret.mean, 100 * before.regret.mean);
}

TEST(Paper, ScalesTheBreakpointsByTheResidualsOfWhatItFits) {
  Random random(4);
  const auto widest = [&](size_t items) {
    const Dataset data = linear_data(random, 4000, 2, items, 3);
    return tune_paper(data, Choice(), paper_learner("linear"), {.ga = kShort})
        .ga.best.breakpoints()
        .back();
  };
  EXPECT_NEAR(widest(2), 160 * 3 * std::sqrt(2) / 75, 0.4);  // Their difference.
  EXPECT_NEAR(widest(3), 160 * 3.0 / 75, 0.2);
}

TEST(Paper, RefusesTooFewDecisions) {
  Random random(5);
  EXPECT_THAT([&] { tune_paper(linear_data(random, 19, 2, 2), Choice(), paper_learner("linear")); },
              Refuses("at least 20"));
}

}  // namespace
}  // namespace pllf::test
