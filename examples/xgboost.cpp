// A piecewise linear loss on your own booster, with early stopping.

#include <iostream>
#include <limits>
#include <pllf/random.hpp>
#include <pllf/xgb/objective.hpp>

namespace {

pllf::xgb::DMatrix made_up_rows(pllf::Random& random) {
  pllf::Matrix<float> x(2000, 1);
  pllf::Matrix<double> y(2000, 1);
  for (std::size_t i = 0; i < x.rows(); ++i) {
    x[i] = static_cast<float>(random.normal());
    y[i] = 50 * x[i] * x[i] + 10 * random.normal();
  }
  return pllf::xgb::make_matrix(x, y);
}

}  // namespace

int main() {
  pllf::Random random(1);
  // Any handles of XGBoost's C API will do; these two types only free them.
  const auto training = made_up_rows(random);
  const auto validation = made_up_rows(random);
  const auto booster = pllf::xgb::make_booster(training.get(), {{"max_depth", "3"}});

  const pllf::Loss loss({.breakpoints = {-10, 0, 20}, .slopes = {-3, -1, 1, 4}});
  const pllf::xgb::Objective objective(loss);
  double best = std::numeric_limits<double>::infinity();
  for (int round = 0, best_round = 0; round < 500 && round < best_round + 10; ++round) {
    objective.update(booster.get(), training.get(), round);
    if (const double now = objective.evaluate(booster.get(), validation.get()); now < best) {
      best = now;
      best_round = round;
    }
  }
  std::cout << "Best validation loss: " << best << '\n';
  return best < 15 ? 0 : 1;
}
