// For costs c symmetric about their mean, a prediction that is off by d = t u has the excess SPO+
// risk E[G], with G = (c + 2d) . w*(c) - z*(c + 2d). That is SPO+ itself at the prediction c + d.

#include <array>
#include <cmath>
#include <numbers>

#include "driver.hpp"
#include "pllf/decision_losses.hpp"
#include "pllf/problems.hpp"
#include "pllf/random.hpp"
#include "studies.hpp"

namespace pllf::experiments {
namespace {

using Vertices = std::vector<std::vector<double>>;
using Three = std::array<double, 3>;

// The logs of P(G > 0), E[G | G > 0] and E[G].
Three log_moments(const SpoPlus& objective, double dx, double dy) {
  const auto& costs = objective.data().labels;
  auto predictions = costs;
  for (size_t i = 0; i < costs.rows(); ++i) {
    predictions(i, 0) += dx;
    predictions(i, 1) += dy;
  }
  // G is positive exactly where the decision changes, which is where the gradient is not 0.
  auto gradient = costs;
  const double sum = objective.evaluate({.predictions = predictions, .gradient = gradient});
  double crossed = 0;
  for (size_t i = 0; i < costs.rows(); ++i) {
    crossed += gradient(i, 0) != 0 || gradient(i, 1) != 0 ? 1 : 0;
  }
  const auto rows = static_cast<double>(costs.rows());
  return {std::log(crossed / rows), std::log(sum / crossed), std::log(sum / rows)};
}

void study(const char* name, const Vertices& vertices, size_t directions, const Dataset& data) {
  const CustomProblem problem({.solve =
                                   [&](const Instance&, std::span<const double> c) {
                                     return *std::ranges::min_element(
                                         vertices, {},
                                         [&](const auto& v) { return v[0] * c[0] + v[1] * c[1]; });
                                   },
                               .thread_safe = true});
  const Hindsight hindsight(problem, data);
  const SpoPlus objective(hindsight);

  std::array<std::vector<double>, 3> slopes;
  for (size_t k = 0; k < directions; ++k) {
    const double angle =
        0.3 + 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(directions);
    // Least squares on t = 0.01 * 2^j, for j from -2 to 2.
    Three slope{};
    for (int j = -2; j <= 2; ++j) {
      const double t = std::ldexp(0.01, j);
      const Three logs = log_moments(objective, t * std::cos(angle), t * std::sin(angle));
      for (size_t m = 0; m < 3; ++m) slope.at(m) += j * logs.at(m) / (10 * std::numbers::ln2);
    }
    for (size_t m = 0; m < 3; ++m) slopes.at(m).push_back(slope.at(m));
  }
  std::vector<std::string> cells{concat(name, ", ", directions, " directions")};
  for (const auto& each : slopes) {
    cells.push_back(
        concat(fixed(std::ranges::min(each), 2), " to ", fixed(std::ranges::max(each), 2)));
  }
  print_row(cells);
}

}  // namespace

void study_rates() {
  Random random(0);
  Dataset data{.labels = {1'000'000, 2}};
  for (size_t i = 0; i < data.labels.size(); ++i) {
    data.labels[i] = (i % 2 == 0 ? 0.2 : -0.1) + random.normal();
  }
  print_header({"Feasible set", "P(G > 0)", "E[G given G > 0]", "E[G]"});
  print_row({"Theory", "1", "1", "2"});
  study("Box", {{-1, -1}, {-1, 1}, {1, -1}, {1, 1}}, 5, data);
  study("Triangle", {{0, 0}, {1, 0}, {0, 1}}, 4, data);
}

}  // namespace pllf::experiments
