// Tunes the loss of your own XGBoost code, and trains under the result.

#include <iostream>
#include <pllf/problems.hpp>
#include <pllf/tune_loss.hpp>
#include <pllf/xgb/objective.hpp>

#include "made_up.hpp"

namespace {

pllf::Matrix<double> train(const pllf::Objective& loss, const pllf::Features& unseen) {
  const auto rows = pllf::xgb::make_matrix(loss.data().features.values());
  const auto booster = pllf::xgb::make_booster(rows.get(), {{"max_depth", "3"}, {"nthread", "1"}});
  const pllf::xgb::Objective objective(loss);
  for (int round = 0; round < 20; ++round) objective.update(booster.get(), rows.get(), round);

  const auto others = pllf::xgb::make_matrix(unseen.values());
  const auto values = pllf::xgb::predictions(booster.get(), others.get());
  return {unseen.rows(), loss.data().targets(), {values.begin(), values.end()}};
}

}  // namespace

int main() {
  const pllf::Dataset history = made_up_trips(500, 1);
  const pllf::Choice problem;
  const pllf::TunedLoss tuned = pllf::tune_loss(history, problem, train, {.threads = 2});
  std::cout << tuned.summary();

  const pllf::Dataset later = made_up_trips(2000, 2);
  const auto predictions =
      train(*pllf::make_objective(tuned.loss, problem, history), later.features);
  const double regret = pllf::Hindsight(problem, later).regret(predictions);
  std::cout << "On later trips the regret is " << regret << ".\n";
  return regret < tuned.squared_error.regret.low ? 0 : 1;
}
