#include "adapters.hpp"

#include "pllf/learners.hpp"
#include "pllf/paper.hpp"
#include "pllf/piecewise.hpp"
#include "pllf/problems.hpp"
#include "support.hpp"

namespace pllf::test {
namespace {

class Adapters : public testing::TestWithParam<std::string> {
 protected:
  static std::shared_ptr<const Learner> fast() {
    return GetParam() == "mlp" ? make_learner("mlp", {{"target_size", "0"}})
                               : paper_learner(GetParam());
  }
  static Dataset routes(size_t rows, size_t targets, Random& random) {
    Matrix<float> x(rows, 2);
    Matrix<double> y(rows, targets);
    for (float& value : x) value = static_cast<float>(random.below(6));
    for (size_t i = 0; i < y.size(); ++i) {
      y[i] = 4 * x(i / targets, i % targets) + 2 * random.normal();
    }
    return {x, y};
  }
};

TEST_P(Adapters, FitTheModelsOfTheFastPaths) {
  Random random(1);
  const Dataset data = routes(600, 1, random);
  const PiecewiseLoss piecewise(data, Loss({{-3, 0, 2}, {-2, -1, 2, 3}}));
  const SquaredError squared(data);
  std::vector<Matrix<double>> theirs;
  for (const Objective* objective : std::array<const Objective*, 2>{&piecewise, &squared}) {
    const auto under = [&](const Learner& learner) {
      return learner.fit(data.features, *objective, {.seed = 3})->predict(data.features);
    };
    theirs.push_back(under(*fast()));
    EXPECT_LT(rms_difference(under(*experiments::through_adapter(GetParam())), theirs.back()),
              0.05);
  }
  EXPECT_GT(rms_difference(theirs[0], theirs[1]), 0.4);  // So the loss is what they agree on.
}

TEST_P(Adapters, LeadTheGaToTheSameRegret) {
  Random random(2);
  const Dataset training = routes(300, 2, random);
  const Dataset validation = routes(1000, 2, random);
  const PaperOptions options{.ga = {.population = 4, .generations = 2}};
  const auto regret = [&](const std::shared_ptr<const Learner>& learner) {
    return search_paper(training, validation, Choice(), learner, options).ga.history.back();
  };
  EXPECT_NEAR(regret(experiments::through_adapter(GetParam())) / regret(fast()), 1, 0.05);
}

INSTANTIATE_TEST_SUITE_P(Paper, Adapters, testing::Values("mlp", "xgboost"));

}  // namespace
}  // namespace pllf::test
