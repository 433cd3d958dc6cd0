// The paper's genetic algorithm, with a fitness of your own.

#include <iostream>
#include <pllf/ga.hpp>
#include <pllf/linear.hpp>
#include <pllf/piecewise.hpp>
#include <pllf/problems.hpp>
#include <pllf/regret.hpp>

#include "made_up.hpp"

int main() {
  const pllf::Dataset training = made_up_trips(300, 1);
  const pllf::Dataset validation = made_up_trips(300, 2);
  const pllf::Newsvendor problem({.underage = {9}, .overage = {1}});
  const pllf::Hindsight hindsight(problem, validation);

  const auto regret = [&](const pllf::Loss& loss) {  // Several threads call this at once.
    const auto model =
        pllf::LinearLearner().fit(training.features, pllf::PiecewiseLoss(training, loss));
    return hindsight.regret(model->predict(validation.features));
  };
  const auto found =
      pllf::evolve({-5, 0, 5}, regret, /*seed=*/0, {.population = 20, .generations = 8});

  const double plain = regret(pllf::Loss::absolute());
  std::cout << found.best.to_json() << " has a regret of " << found.history.back()
            << ", and the absolute error " << plain << ".\n";
  return found.history.back() < 0.7 * plain ? 0 : 1;
}
