// Each row has its own cost of falling short, and some labels are missing.

#include <cmath>
#include <iostream>
#include <pllf/piecewise.hpp>
#include <pllf/random.hpp>
#include <pllf/xgb/objective.hpp>

int main() {
  constexpr std::size_t kRows = 4000;
  pllf::Random random(1);
  pllf::Matrix<float> urgent(kRows, 1);
  pllf::Dataset data{.labels = {kRows, 1}, .under = {kRows, 1}};
  for (std::size_t i = 0; i < kRows; ++i) {
    urgent[i] = static_cast<float>(i % 2);
    data.labels[i] = i % 11 == 0 ? std::nan("") : random.uniform(0, 100);
    data.under[i] = i % 2 == 1 ? 9 : 1;
  }

  const pllf::PiecewiseLoss loss(data, pllf::Loss::absolute());
  const pllf::xgb::Objective objective(loss);
  const auto matrix = pllf::xgb::make_matrix(urgent);  // The labels stay in the dataset.
  const auto booster = pllf::xgb::make_booster(matrix.get());
  for (int round = 0; round < 60; ++round) objective.update(booster.get(), matrix.get(), round);

  const auto orders = pllf::xgb::predictions(booster.get(), matrix.get());
  std::cout << "Order " << orders[0] << " of a usual item, and " << orders[1]
            << " of an urgent one.\n";
  return std::abs(orders[0] - 50) < 4 && std::abs(orders[1] - 90) < 4 ? 0 : 1;
}
