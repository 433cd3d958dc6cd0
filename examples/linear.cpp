// Quantile regression: the line that nine labels in ten fall under.

#include <cmath>
#include <iostream>
#include <pllf/linear.hpp>
#include <pllf/piecewise.hpp>
#include <pllf/random.hpp>

int main() {
  pllf::Random random(1);
  pllf::Matrix<float> x(5000, 1);
  pllf::Matrix<double> y(5000, 1);
  for (std::size_t i = 0; i < x.rows(); ++i) {
    x[i] = static_cast<float>(random.uniform());
    y[i] = x[i] * random.uniform(0, 10);
  }
  const pllf::Dataset data{.features = x, .labels = y};

  const pllf::PiecewiseLoss objective(data, pllf::Loss::quantile(0.9));
  const auto model = pllf::LinearLearner().fit(data.features, objective);

  const double at_one = model->predict(pllf::Matrix<float>(1, 1, {1}))[0];
  std::cout << "The 0.9 quantile at x = 1 is 9; the fit gives " << at_one << ".\n";
  return std::abs(at_one - 9) < 0.2 ? 0 : 1;
}
