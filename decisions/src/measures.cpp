#include "pllf/measures.hpp"

#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "each.hpp"

namespace pllf {

double quotient_error(const Problem& problem, const Dataset& data,
                      const Matrix<double>& predictions) {
  require(predictions.size() == data.labels.size(), "there are ", predictions.size(),
          " predictions for ", data.labels.size(), " labels");
  // Decisions that pose the same problem share their blind directions.
  std::map<std::pair<size_t, std::vector<double>>, std::vector<size_t>> by_instance;
  for (size_t i = 0; i < data.decisions(); ++i) {
    const auto instance = Instance::of(data, i, data.targets());
    if (!data.complete(i)) continue;
    by_instance[{instance.items, {instance.known.begin(), instance.known.end()}}].push_back(i);
  }
  std::vector<std::span<const size_t>> alike;
  for (const auto& entry : by_instance) alike.emplace_back(entry.second);

  std::vector<double> squares(alike.size());
  std::vector<double> counts(alike.size());
  each_decision(problem, alike.size(), [&](size_t k, Scratch& scratch) {
    const auto blind = problem.blind_directions(Instance::of(data, alike[k][0], data.targets()));
    auto& error = scratch.costs;
    for (const size_t i : alike[k]) {
      const auto labels = data.part(data.labels, i);
      error.resize(labels.size());
      std::ranges::transform(data.part(predictions, i), labels, error.begin(), std::minus());
      for (size_t b = 0; b < blind.rows(); ++b) {
        const double along = std::inner_product(error.begin(), error.end(), &blind(b, 0), 0.0);
        for (size_t j = 0; j < error.size(); ++j) error[j] -= along * blind(b, j);
      }
      const double weight = data.decision_weight(i);
      squares[k] += weight * std::inner_product(error.begin(), error.end(), error.begin(), 0.0);
      counts[k] += weight * static_cast<double>(error.size());
    }
  });
  return std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0) /
                   std::accumulate(counts.begin(), counts.end(), 0.0));
}

Measures measure(const Hindsight& hindsight, const Matrix<double>& predictions) {
  const Dataset& data = hindsight.data();
  Measures result{.decisions = data.decisions(), .regret = hindsight.regret(predictions)};
  std::vector<double> sizes = hindsight.least_costs();
  for (double& cost : sizes) {
    cost = std::abs(cost);
    result.complete += std::isnan(cost) ? 0 : 1;
  }
  const double size = hindsight.mean(sizes);
  result.normalised_regret =
      size > 0 ? result.regret / size : std::numeric_limits<double>::quiet_NaN();

  double weights = 0;
  for (size_t i = 0; i < predictions.size(); ++i) {
    if (std::isnan(data.labels[i])) continue;
    const double weight = data.weight(i / data.targets());
    const double error = predictions[i] - data.labels[i];
    result.bias += weight * error;
    result.rmse += weight * error * error;
    weights += weight;
  }
  result.bias /= weights;
  result.rmse = std::sqrt(result.rmse / weights);
  result.quotient_error = quotient_error(hindsight.problem(), data, predictions);
  return result;
}

}  // namespace pllf
