#include <array>
#include <atomic>
#include <set>
#include <thread>

#include "pllf/learners.hpp"
#include "pllf/linear.hpp"
#include "pllf/problems.hpp"
#include "pllf/regret.hpp"
#include "pllf/shape_search.hpp"
#include "pllf/tune.hpp"
#include "support.hpp"

namespace pllf::test {
namespace {

// Two routes. The first is slower above a traffic of 0.447, and so curved that a line misses that.
Dataset curved_routes(std::uint64_t seed, size_t rows) {
  Random random(seed);
  Matrix<float> traffic(rows, 1);
  Matrix<double> times(rows, 2);
  for (size_t i = 0; i < rows; ++i) {
    traffic[i] = static_cast<float>(random.uniform());
    times(i, 0) = 100 * std::pow(traffic[i], 4) + random.normal();
    times(i, 1) = 4 + random.normal();
  }
  return {.features = traffic, .labels = times};
}

double regret_on(const Dataset& fresh, const Problem& problem, const Predictor& predictor) {
  return Hindsight(problem, fresh).regret(predictor.predict(fresh));
}

// A user's learner, with no stages. It shows each fit's rows to a callback.
class Watched final : public Learner {
 public:
  explicit Watched(std::function<void(const Features&)> watch) : watch_(std::move(watch)) {}
  std::unique_ptr<Model> fit(const Features& features, const Objective& objective,
                             const FitOptions& options) const override {
    watch_(features);
    return LinearLearner({.exact = false}).fit(features, objective, {.start = options.start});
  }

 private:
  std::function<void(const Features&)> watch_;
};

TEST(Search, BeatsSquaredErrorWhereTheModelIsWrongAndSaysByHowMuch) {
  const Dataset data = curved_routes(1, 4000);
  const Dataset fresh = curved_routes(2, 20'000);
  const Tuned tuned = tune(data, Choice(), {ridge_path()});
  const double ours = regret_on(fresh, Choice(), tuned.predictor);
  const double squared =
      regret_on(fresh, Choice(), refit({.members = {{make_learner("linear")}}}, data, Choice()));
  EXPECT_LT(ours, 0.4 * squared);
  EXPECT_FALSE(tuned.summary.kept_baseline);
  EXPECT_GT(tuned.summary.squared_error->gain.low, 0);
  EXPECT_NEAR(tuned.summary.regret.mean, ours, 0.4 * ours);
  EXPECT_NEAR(tuned.summary.no_features.regret.mean, 1.5, 0.2);
  EXPECT_EQ(tuned.losses.size(), 2);
}

TEST(Search, ALargeTableIsSearchedOnASampleAndFittedOnAllRows) {
  Random random(3);
  const Dataset data = linear_data(random, 20'000, 3, 2);
  const auto tuned =
      tune(data, Choice(), {ridge_path()}, {.losses = {{LossKind::squared}}, .most_rows = 5'000});
  EXPECT_NEAR(static_cast<double>(tuned.summary.searched), 5'000, 300);
  EXPECT_EQ(tuned.summary.judged, tuned.summary.searched);
  EXPECT_GT(tuned.summary.positions.back(), 19'900);
  const auto predictions = tuned.predictor.predict(data);
  EXPECT_EQ(predictions, refit(tuned.predictor.recipe(), data, Choice()).predict(data));
  const Choice problem;
  EXPECT_NEAR(tuned.summary.regret.mean, Hindsight(problem, data).regret(predictions),
              4 * tuned.summary.regret.error);
}

TEST(Search, ASampleKeepsCategoriesWhole) {
  constexpr size_t kProducts = 4000;
  Random random(16);
  const auto means = normal_matrix(random, kProducts, 1);
  Matrix<float> x(20 * kProducts, 1);
  Dataset data{.labels = {x.rows(), 1}, .roles = {.categories = {0}}};
  for (size_t i = 0; i < x.rows(); ++i) {
    x[i] = static_cast<float>(i % kProducts);
    data.labels[i] = 100 + 10 * means[i % kProducts] + random.normal();
  }
  data.features = x;
  const TuneOptions options{
      .losses = {{LossKind::squared}}, .most_rows = 24'000, .log_link = false};
  const auto summary = tune(data, Newsvendor({{1}, {1}}), {ridge_path()}, options).summary;
  EXPECT_NEAR(static_cast<double>(summary.searched), 24'000, 2000);
  EXPECT_NEAR(summary.regret.mean, std::sqrt(2 / std::numbers::pi), 0.06);
}

TEST(Search, RarelyClaimsAGainWhereSquaredErrorIsBest) {
  int claimed = 0;
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    Random random(seed);
    const auto summary = tune(linear_data(random, 300, 3, 2), Choice(), {ridge_path()}).summary;
    claimed += summary.squared_error->gain.low > 0 ? 1 : 0;
  }
  EXPECT_LE(claimed, 6);
}

TEST(Search, GivesTheSameModelAtAnyThreadCountAndFromItsRecipe) {
  const Dataset data = curved_routes(3, 200);
  const auto run = [&](int threads) {
    return tune(data, Choice(), search_learners("auto", data),
                {.seed = 4,
                 .threads = threads,
                 .losses = {{LossKind::margin}, {LossKind::spo_plus}}})
        .predictor;
  };
  const Predictor one = run(1);
  EXPECT_GT(one.members.size(), 1);
  EXPECT_EQ(one.predict(data), run(2).predict(data));
  EXPECT_EQ(one.predict(data), refit(one.recipe(), data, Choice()).predict(data));
}

// ThreadSanitizer cannot see how oneTBB hands work over, so `make races` runs this test alone.
TEST(Search, GivesTheSameModelOnPlainThreads) {
  const Dataset data = curved_routes(3, 200);
  const auto on_threads = [](const JobBatch& batch) {
    std::atomic<size_t> next = 0;
    std::array<std::jthread, 4> threads;
    for (auto& thread : threads) {
      thread = std::jthread([&] {
        with_threads(1, [&] {
          for (size_t k = next++; k < batch.size; k = next++) batch.accept(k, batch.compute(k));
        });
      });
    }
  };
  const auto run = [&](const Dispatcher& dispatcher) {
    return tune(data, Choice(), search_learners("auto", data),
                {.threads = 1, .progress = [](auto&&...) {}, .dispatcher = dispatcher})
        .predictor.predict(data);
  };
  EXPECT_EQ(run(on_threads), run({}));
}

TEST(Search, RescalingTheLabelsRescalesTheModel) {
  Dataset data = curved_routes(4, 300);
  for (double& time : data.labels) time += 10;
  const auto run = [&](double factor) {
    const Dataset scaled{.features = data.features, .labels = times(data.labels, factor)};
    return times(tune(scaled, Choice(), search_learners("auto", data)).predictor.predict(data),
                 1 / factor);
  };
  const auto expected = run(1);
  EXPECT_LT(rms_difference(run(0x1p-20), expected), 1e-3);
  EXPECT_LT(rms_difference(run(0x1p20), expected), 1e-3);
}

TEST(Search, FindsTheLogLinkAndCopesWithZeros) {
  Random random(5);
  Dataset data = linear_data(random, 3000, 3, 4, 0.2);
  for (double& label : data.labels) label = std::exp(label / 2);
  data.labels[0] = 0;
  data.labels[5] = -1;
  const auto run = [&](bool log_link) {
    const TuneOptions options{.losses = {{LossKind::absolute}}, .log_link = log_link};
    const auto predictor =
        tune(data.select(index_range(0, 600)), Choice(), {ridge_path()}, options).predictor;
    return regret_on(data.select(index_range(600, 3000)), Choice(), predictor);
  };
  EXPECT_LT(run(true), 0.7 * run(false));
}

TEST(Search, UsesARowsOwnDecisionAndNoOtherRows) {
  // An item's cost is its feature less its group's mean, squared, which no row tells by itself.
  Random random(6);
  Matrix<float> x = normal_matrix<float>(random, 1600, 1);
  Dataset data{.labels = {1600, 1}, .starts = {0}};
  for (size_t first = 0; first < 1600; first += 4) {
    const double level = 10 * random.normal();
    const double mean = (x[first] + x[first + 1] + x[first + 2] + x[first + 3]) / 4;
    for (size_t i = first; i < first + 4; ++i) {
      data.labels[i] = std::pow(x[i] - mean, 2);
      x[i] += static_cast<float>(level);
    }
    data.starts.push_back(first + 4);
  }
  data.features = x;
  const Tuned tuned = tune(data, Choice({.maximize = true}), search_learners("mlp", data),
                           {.losses = {{LossKind::squared}}});
  EXPECT_LT(tuned.summary.regret.mean, 0.1 * tuned.summary.no_features.regret.mean);
  const std::vector<size_t> some{77, 3};
  EXPECT_EQ(tuned.predictor.predict(data.select(some)),
            tuned.predictor.predict(data).select(data.rows_of(some)));
}

TEST(Search, OrdersEachRowsOwnQuantileForANewsvendor) {
  Random random(7);
  Matrix<float> x(4000, 1);
  Dataset data{.labels = {4000, 1}, .known = {4000, 1}};
  for (size_t i = 0; i < 4000; ++i) {
    data.known[i] = x[i] = i % 2 == 0 ? 9 : 0.25;
    data.labels[i] = random.uniform(0, 100);
  }
  data.features = x;
  const auto orders =
      tune(data, Newsvendor({{Known{0}}, {1}}), {ridge_path()}).predictor.predict(data);
  EXPECT_NEAR(orders[0], 90, 2.5);
  EXPECT_NEAR(orders[1], 20, 2.5);
  EXPECT_THAT(
      [&] {
        tune(data, Newsvendor({{9}, {1}}), {ridge_path()}, {.losses = {{LossKind::spo_plus}}});
      },
      Refuses("cost is linear"));
}

TEST(Search, BlankTargetsCostLittleRegret) {
  for (const size_t items : {3, 40}) {  // With 40, no decision stays complete.
    Random random(8);
    const Dataset all = linear_data(random, 6000, 3, items);
    Dataset data = all.select(index_range(0, 1000));
    const Dataset fresh = all.select(index_range(1000, 6000));
    const double whole = regret_on(fresh, Choice(), tune(data, Choice(), {ridge_path()}).predictor);
    for (double& label : data.labels) label = random.uniform() < 0.3 ? kNaN : label;
    const Tuned tuned = tune(data, Choice(), {ridge_path()});
    EXPECT_LT(regret_on(fresh, Choice(), tuned.predictor), 1.04 * whole);
    EXPECT_EQ(tuned.summary.judged, std::ranges::count_if(index_range(0, 1000), [&](size_t i) {
                return data.complete(i);
              }));
  }
}

TEST(Search, WithForwardFoldsNoFitSeesItsFuture) {
  Dataset data = curved_routes(9, 120);
  Matrix<float> day(120, 1);
  for (size_t i = 0; i < 120; ++i) day[i] = std::floor(static_cast<float>(i) / 5);
  data.features = day;
  const auto folds = forward_folds(data, std::vector<double>(day.begin(), day.end()), 2);
  // The last refit's, and that by which the first fold's run chooses.
  std::set<float> allowed{23, 3};
  for (const Fold& fold : folds) {
    EXPECT_EQ(day[fold.training.back()] + 3, day[fold.validation.front()]);
    EXPECT_EQ(fold.validation.front() % 5, 0);
    allowed.insert(day[fold.training.back()]);
  }
  std::set<float> seen;
  const Watched learner(
      [&](const Features& features) { seen.insert(std::ranges::max(features.values())); });
  const auto summary =
      tune(data, Choice(), learner, TuneOptions{.threads = 1, .folds = folds}.single()).summary;
  EXPECT_EQ(seen, allowed);
  EXPECT_EQ(summary.judged, 80);
}

TEST(Search, ReturnsTheBestSoFarWhenStopped) {
  const Dataset data = curved_routes(10, 200);
  for (const int allowed_fits : {0, 10}) {
    std::stop_source source;
    std::atomic<int> fits = 0;
    const Watched learner([&](const Features&) {
      if (++fits > allowed_fits) source.request_stop();
    });
    const Tuned tuned = tune(data, Choice(), learner, {.stop = source.get_token()});
    EXPECT_TRUE(tuned.summary.stopped_early);
    EXPECT_LT(fits, allowed_fits + 12);
    EXPECT_LT(regret_on(data, Choice(), tuned.predictor), 1);
  }
}

TEST(Search, CopesWithAFoldThatLeavesNothingToChooseBy) {
  Dataset data = curved_routes(12, 60);
  const std::vector<Fold> folds{{{0, 1}, index_range(2, 20)},
                                {index_range(0, 20), index_range(20, 60)}};
  const Tuned tuned = tune(data, Choice(), search_learners("auto", data), {.folds = folds});
  EXPECT_EQ(tuned.summary.judged, 58);
  EXPECT_TRUE(std::isfinite(tuned.summary.regret.mean));
  EXPECT_LT(regret_on(data, Choice(), tuned.predictor), 1);
  EXPECT_EQ(tune(data, Newsvendor({{2}, {1}}), {ridge_path()}, {.folds = folds}).summary.judged,
            58);
}

TEST(Search, ALogsLevelIsNotSetByTheLargestLabels) {
  // The two items have the same mean, whose log is concave, so a line overshoots its largest
  // values.
  Random random(17);
  Dataset data{.features = normal_matrix<float>(random, 2000, 2), .labels = {2000, 2}};
  for (size_t i = 0; i < data.labels.size(); ++i) {
    data.labels[i] = std::pow(5 + data.features.values()[i], 6) * random.uniform(0.5, 1.5);
  }
  Matrix<float> x = data.features.values();
  x(0, 0) = x(1, 0) = 6;
  data.labels(0, 0) = data.labels(1, 0) = std::pow(11, 6);
  data.features = x;
  const Recipe recipe{
      .members = {{.learner = make_learner("linear"), .pilot = {.log_link = true}}}};
  const auto usual = refit(recipe, data, Choice()).predict({.features = Matrix<float>(1, 2)});
  EXPECT_NEAR(usual[0] / usual[1], 1, 0.03);
  EXPECT_NEAR(usual[1] / std::pow(5, 6), 0.92, 0.06);
}

TEST(Search, RefusesFoldsThatLeak) {
  const Dataset data = curved_routes(11, 40);
  const auto with = [&](auto change) {
    auto folds = contiguous_folds(data);
    change(folds);
    return [&data, folds] { tune(data, Choice(), {ridge_path()}, {.folds = folds}); };
  };
  EXPECT_THAT(with([](auto& folds) { folds[0].training.push_back(3); }),
              Refuses("both fits on and judges"));
  EXPECT_THAT(with([](auto& folds) { folds[1] = folds[0]; }), Refuses("validated twice"));
  EXPECT_THAT(with([](auto& folds) { folds[1].training.push_back(40); }),
              Refuses("no decision 40"));
}

TEST(Search, SetsAsideOnlyWhatDoesNotRecur) {
  const auto outliers = [](auto change) {
    Random random(1);
    Dataset data = linear_data(random, 400, 2, 3);
    change(data.labels, random);
    return refit({.members = {{make_learner("linear")}}}, data, Choice()).outliers;
  };
  using testing::ElementsAre;
  EXPECT_THAT(outliers([](auto&, auto&) {}), ElementsAre());
  EXPECT_THAT(outliers([](auto& y, auto&) { y(9, 0) = y(30, 0) = 900; }), ElementsAre());
  EXPECT_THAT(outliers([](auto& y, auto&) { y(9, 0) = 900, y(30, 0) = 9000; }), ElementsAre());
  EXPECT_THAT(outliers([](auto& y, auto&) { y(9, 0) = 900, y(30, 0) = -1e8; }), ElementsAre(30));
  EXPECT_THAT(outliers([](auto& y, auto&) { y(9, 0) = y(30, 1) = 99'999; }), ElementsAre(9, 30));
  // Beside another item of far larger values, and beside what all the items share.
  for (const size_t first : {2, 0}) {
    const auto hidden = [&](auto& y, Random& random) {
      for (size_t i = 0; i < y.rows(); ++i) {
        const double shock = 1e3 * random.normal();
        for (size_t t = first; t < 3; ++t) y(i, t) += shock;
      }
      y(9, 0) += 900;
    };
    EXPECT_THAT(outliers(hidden), ElementsAre(9));
  }
}

TEST(Search, DoesNotTakeLuckWithARareDisasterForAGain) {
  // The first route is quicker on most days, but is never the better bet.
  int fooled = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    Dataset data{.features = normal_matrix<float>(random, 600, 2), .labels = {600, 2}};
    for (size_t i = 0; i < 600; ++i) {
      data.labels(i, 0) = 20 + data.features.values()(i, 0) + (random.uniform() < 0.02 ? 600 : 0);
      data.labels(i, 1) = 21 + random.normal();
    }
    fooled += tune(data, Choice(), {ridge_path()}).summary.no_features.gain.low > 0 ? 1 : 0;
  }
  EXPECT_LE(fooled, 1);
}

TEST(Search, NoChoiceForAFoldHasSeenThatFold) {
  Random random(13);
  Dataset data = linear_data(random, 240, 3, 2, 2);
  for (double& label : data.labels) label += 20;
  std::vector<double> times(240);
  std::iota(times.begin(), times.end(), 0);
  for (const auto& folds : {contiguous_folds(data), contiguous_folds(data, 2),
                            contiguous_folds(data, 7), forward_folds(data, times, 3)}) {
    const Fold& fold = folds[1];
    // Swapping a decision's two labels turns a right choice into a wrong one, and the other way
    // round, but only if the choice stays the same.
    Dataset swapped = data;
    for (const size_t i : fold.validation) std::swap(swapped.labels(i, 0), swapped.labels(i, 1));
    const auto run = [&](const Dataset& rows) {
      return tune(rows, Choice(), {ridge_path(), make_learner("forest")}, {.folds = folds}).summary;
    };
    const auto before = run(data);
    const auto after = run(swapped);
    size_t checked = 0;
    for (size_t k = 0; k < before.positions.size(); ++k) {
      const size_t i = before.positions[k];
      if (std::ranges::count(fold.validation, i) == 0) continue;
      EXPECT_NEAR(before.regrets[k] + after.regrets[k],
                  std::abs(data.labels(i, 0) - data.labels(i, 1)), 1e-9);
      ++checked;
    }
    EXPECT_EQ(checked, fold.validation.size());
  }
}

TEST(Search, ReportsTheTrueRegretOfNoise) {
  double reported = 0;
  double truth = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Random random(seed);
    const Dataset data{.features = normal_matrix<float>(random, 60, 8),
                       .labels = normal_matrix(random, 60, 2)};
    reported += tune(data, Choice(), {ridge_path()}).summary.regret.mean;
    // Any choice that has not seen the labels is wrong half of the time.
    for (size_t i = 0; i < 60; ++i) truth += std::abs(data.labels(i, 0) - data.labels(i, 1)) / 120;
  }
  EXPECT_NEAR(reported / truth, 1, 0.05);
}

TEST(Search, LearnsFromAllTheItemsAtOnceWhereTheyAreAlike) {
  // Each of 30 items follows its own feature in the same curved way, about a level of its own.
  constexpr size_t kItems = 30;
  Random random(14);
  Dataset all{.features = normal_matrix<float>(random, 1100, kItems),
              .labels = {1100, kItems},
              .roles = {.families = {index_range(0, kItems)}}};
  for (size_t i = 0; i < all.labels.size(); ++i) {
    const double x = all.features.values()[i];
    all.labels[i] = x + std::abs(x) + 0.1 * static_cast<double>(i % kItems) + 0.5 * random.normal();
  }
  const TopK problem({.k = 5, .maximize = true});
  const Dataset data = all.select(index_range(0, 100));
  const auto run = [&](bool stacked) {
    const auto predictor = tune(data, problem, {ridge_path(), make_learner("boosted")},
                                {.derived = {.stacked = stacked, .pilot = true}})
                               .predictor;
    EXPECT_EQ(predictor.members[0].candidate.basis.stacked, stacked);
    EXPECT_EQ(predictor.predict(data), refit(predictor.recipe(), data, problem).predict(data));
    const auto twice = all.select([] {
      auto rows = index_range(0, 2200);
      for (size_t& row : rows) row %= 1100;
      return rows;
    }());
    EXPECT_EQ(predictor.predict(twice).select(index_range(1100, 2200)), predictor.predict(all));
    return regret_on(all.select(index_range(100, 1100)), problem, predictor);
  };
  EXPECT_LT(run(true), 0.5 * run(false));
}

TEST(CategoryCodes, GiveARowNothingOfItsOwnLabelAndANewRowTheBestGuess) {
  constexpr size_t kCategories = 2000;
  Random random(15);
  const auto effects = normal_matrix(random, kCategories, 1);
  Matrix<float> x(4 * kCategories, 1);
  Dataset data{.labels = {x.rows(), 1}, .roles = {.categories = {0}}};
  std::vector<double> means(kCategories);
  for (size_t i = 0; i < x.rows(); ++i) {
    x[i] = static_cast<float>(i % kCategories);
    data.labels[i] = 7 + effects[i % kCategories] + 2 * random.normal();
    means[i % kCategories] += data.labels[i] / 4;
  }
  data.features = x;
  Features coded;
  const auto codes = CategoryCodes::fit(data, coded);
  // With noise of variance 4 and effects of variance 1, four rows count as much as the prior.
  const auto fresh =
      codes.apply(Matrix<float>(4, 1, {3, 11, 5000, static_cast<float>(kNaN)})).values();
  EXPECT_NEAR(fresh(0, 0), (7 + means[3]) / 2, 0.12);
  EXPECT_NEAR(fresh(1, 0), (7 + means[11]) / 2, 0.12);
  EXPECT_NEAR(fresh(2, 0), 7, 0.12);
  EXPECT_EQ(fresh(3, 0), fresh(2, 0));

  data.labels[3] += 50;
  Features changed;
  CategoryCodes::fit(data, changed);
  EXPECT_NEAR(changed.values()(3, 0), coded.values()(3, 0), 1e-5);
}

TEST(ShapeSearch, FindsAClearMinimumAndStaysPlainInNoise) {
  Random random(12);
  const auto search = [&](double noise) {
    std::vector<std::vector<double>> regrets;
    for (const auto [tilt, bend] : shape_design()) {
      regrets.push_back(uniform_vector(random, 400, -noise, noise));
      for (double& regret : regrets.back()) {
        regret += std::pow(tilt - 0.21, 2) + std::pow(bend - 0.6, 2);
      }
    }
    return best_shape(regrets);
  };
  const SlopeShape clear = search(0);
  EXPECT_NEAR(clear.tilt, 0.21, 1e-9);
  EXPECT_NEAR(clear.bend, 0.6, 1e-9);
  EXPECT_LT(search(50).bend, 0.45);
}

}  // namespace
}  // namespace pllf::test
