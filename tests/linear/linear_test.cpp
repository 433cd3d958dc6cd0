#include "pllf/linear.hpp"

#include <Highs.h>

#include "pllf/piecewise.hpp"
#include "support.hpp"

namespace pllf::test {
namespace {

// Minimises the sum of e_i, with e_i above each line of row i's loss.
double least_loss_by_lp(const PiecewiseLoss& objective) {
  const Dataset& data = objective.data();
  const Loss& loss = objective.loss(0);
  const auto cols = static_cast<HighsInt>(data.features.cols());
  Highs highs;
  highs.setOptionValue("output_flag", false);
  for (HighsInt j = 0; j <= cols; ++j) highs.addVar(-kHighsInf, kHighsInf);
  for (size_t i = 0; i < data.rows(); ++i) {
    if (std::isnan(data.labels[i])) continue;
    highs.addCol(objective.weight(i), 0, kHighsInf, 0, nullptr, nullptr);
    for (size_t k = 0; k < loss.slopes().size(); ++k) {
      const double side = data.under.empty() ? 1 : (k > loss.origin() ? data.under : data.over)[i];
      const double slope = side * loss.slopes()[k];
      std::vector<HighsInt> indices{highs.getNumCol() - 1, cols};
      std::vector<double> values{1, slope};
      for (HighsInt j = 0; j < cols; ++j) {
        indices.push_back(j);
        values.push_back(slope * data.features.values()(i, j));
      }
      const double scale = data.scales.empty() ? 1 : data.scales[i];
      highs.addRow(slope * data.labels[i] + side * scale * loss.intercepts()[k], kHighsInf,
                   cols + 2, indices.data(), values.data());
    }
  }
  highs.run();
  EXPECT_EQ(highs.getModelStatus(), HighsModelStatus::kOptimal);
  return highs.getObjectiveValue();
}

Matrix<double> fitted(const Objective& objective, LinearOptions options = {}) {
  const auto& features = objective.data().features;
  return LinearLearner(std::move(options)).fit(features, objective)->predict(features);
}

TEST(Linear, ReachesTheLpOptimumOfConvexLosses) {
  Random random(1);
  for (int trial = 0; trial < 120; ++trial) {
    Dataset data = linear_data(random, 8 + random.below(120), 5, 1);
    if (trial % 3 == 0) {  // Whole numbers, with ties, collinear features and a constant one.
      auto x = data.features.values();
      for (float& value : x) value = std::round(value);
      for (size_t i = 0; i < x.rows(); ++i) {
        x(i, 3) = x(i, 0) - 2 * x(i, 1);
        x(i, 4) = 7;
      }
      data.features = x;
      for (double& label : data.labels) label = std::round(label);
    }
    if (trial % 4 == 0) data.labels[0] = 1e4;
    if (trial % 2 == 0) vary_rows(data, random);
    const PiecewiseLoss objective(
        data, trial % 5 == 0 ? Loss::quantile(0.98) : random_loss(random, true));
    const double least = least_loss_by_lp(objective);
    EXPECT_NEAR(objective.evaluate({.predictions = fitted(objective)}), least, 1e-6 * (1 + least))
        << "trial " << trial;
  }
}

TEST(Linear, WeightedLeastSquaresMeetsTheNormalEquations) {
  Random random(2);
  Dataset data = linear_data(random, 200, 4, 3);
  vary_rows(data, random);
  const SquaredError objective(data);
  Matrix<double> gradient(200, 3);
  objective.evaluate({.predictions = fitted(objective), .gradient = gradient});
  for (size_t t = 0; t < 3; ++t) {
    for (size_t j = 0; j <= 4; ++j) {
      double sum = 0;
      for (size_t i = 0; i < 200; ++i) {
        sum += gradient(i, t) * (j < 4 ? data.features.values()(i, j) : 1);
      }
      EXPECT_NEAR(sum, 0, 1e-4);
    }
  }
}

TEST(Linear, APenaltyOfOneHalvesALoneCoefficient) {
  Random random(3);
  const Dataset data = linear_data(random, 100, 1, 1);
  const auto coefficient = [&](double penalty) {
    const auto model =
        LinearLearner({.penalties = {penalty}}).fit(data.features, SquaredError(data));
    return dynamic_cast<const LinearModel&>(*model).coefficients[0];
  };
  EXPECT_NEAR(coefficient(1), coefficient(0) / 2, 1e-7);
}

TEST(Linear, SharesACoefficientAmongFeaturesThatDifferByRounding) {
  Random random(4);
  Dataset data = linear_data(random, 300, 2, 1);
  auto x = data.features.values();
  for (size_t i = 0; i < x.rows(); ++i) x(i, 1) = x(i, 0) + 273.15F;
  data.features = x;
  const auto model = LinearLearner().fit(data.features, PiecewiseLoss(data, Loss::absolute()));
  const auto& coefficients = dynamic_cast<const LinearModel&>(*model).coefficients;
  EXPECT_NEAR(coefficients[0], coefficients[1], 1e-4);
}

TEST(Linear, ANonConvexFitBeatsTheConvexFitsOnItsOwnLoss) {
  Random random(5);
  Dataset data = linear_data(random, 500, 3, 1);
  for (size_t i = 0; i < 150; ++i) data.labels[i] += 8;
  const PiecewiseLoss robust(data, Loss({.breakpoints = {-2, 0, 2}, .slopes = {-0.1, -1, 1, 0.1}}));
  const double own = robust.evaluate({.predictions = fitted(robust)});
  EXPECT_LT(own, robust.evaluate({.predictions = fitted(PiecewiseLoss(data, Loss::absolute()))}));
  EXPECT_LT(own, robust.evaluate({.predictions = fitted(SquaredError(data))}));
}

}  // namespace
}  // namespace pllf::test
