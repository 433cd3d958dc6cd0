// The default search, for choosing the faster of two routes.

#include <cmath>
#include <iostream>
#include <pllf/problems.hpp>
#include <pllf/random.hpp>
#include <pllf/tune.hpp>

int main() {
  pllf::Random random(1);
  pllf::Matrix<float> traffic(1000, 1);
  pllf::Matrix<double> times(1000, 2);
  for (std::size_t i = 0; i < traffic.rows(); ++i) {
    traffic[i] = static_cast<float>(random.uniform());
    times(i, 0) = 10 + 100 * std::pow(traffic[i], 4) + random.normal();
    times(i, 1) = 14 + random.normal();
  }
  const pllf::Dataset data{.features = traffic, .labels = times};

  const auto tuned = pllf::tune(data, pllf::Choice{}, {pllf::ridge_path()}, {.seed = 7});

  const auto& summary = tuned.summary;
  std::cout << "Chose " << tuned.predictor.members[0].candidate.describe() << ".\nRegret "
            << summary.regret.mean << ", against " << summary.squared_error->regret.mean
            << " under squared error.\n";
  return summary.squared_error->gain.low > 0 ? 0 : 1;
}
