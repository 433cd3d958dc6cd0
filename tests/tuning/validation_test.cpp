#include "pllf/validation.hpp"

#include <set>

#include "support.hpp"

namespace pllf::test {
namespace {

TEST(Folds, NeverPartADateAndJudgeEveryDecisionOnce) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    Dataset data = linear_data(random, 20 + random.below(60), 1, 2);
    const size_t dates = 2 + random.below(12);
    for (size_t i = 0; i < data.rows(); ++i) {  // Of very unequal sizes.
      data.dates.push_back(
          static_cast<double>(i < 4 ? i / 2 : random.below(1 + random.below(dates))));
    }
    size_t judged = 0;
    for (const auto& [training, validation] : contiguous_folds(data)) {
      std::set<double> held_out;
      for (const size_t i : validation) held_out.insert(data.dates[i]);
      for (const size_t i : training) ASSERT_FALSE(held_out.contains(data.dates[i])) << seed;
      EXPECT_EQ(training.size() + validation.size(), data.rows());
      judged += validation.size();
    }
    EXPECT_EQ(judged, data.rows());
  }
}

TEST(SeriesMean, CoversTheTruthOfACorrelatedSeries) {
  Random random(13);
  int covered = 0;
  int naive = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::vector<double> series{random.normal()};
    while (series.size() < 1000) series.push_back(0.8 * series.back() + random.normal());
    covered += series_mean(series).low * series_mean(series).high < 0 ? 1 : 0;
    naive += independent_mean(series).low * independent_mean(series).high < 0 ? 1 : 0;
  }
  EXPECT_THAT(covered, testing::AllOf(testing::Gt(360), testing::Lt(395)));
  EXPECT_LT(naive, 240);
}

TEST(SeriesMean, CoversTheTruthWhereFewDatesShareTheirLuck) {
  Random random(14);
  int covered = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::vector<double> series;
    std::vector<double> dates;
    for (int date = 0; date < 5; ++date) {
      series.insert(series.end(), 100, random.normal());
      dates.insert(dates.end(), 100, date);
    }
    const Estimate mean = series_mean(series, {}, dates);
    covered += mean.low * mean.high < 0 ? 1 : 0;
  }
  EXPECT_THAT(covered, testing::AllOf(testing::Gt(365), testing::Lt(395)));
}

}  // namespace
}  // namespace pllf::test
