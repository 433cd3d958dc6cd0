#include "pllf/measures.hpp"

#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "each_decision.hpp"

namespace pllf {

namespace {

// The weighted sum of the squared errors that decisions see, and of the weights.
std::pair<double, double> seen_errors(const Problem& problem, const Dataset& data,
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
  return {std::accumulate(squares.begin(), squares.end(), 0.0),
          std::accumulate(counts.begin(), counts.end(), 0.0)};
}

}  // namespace

double quotient_error(const Problem& problem, const Dataset& data,
                      const Matrix<double>& predictions) {
  const auto [squares, weights] = seen_errors(problem, data, predictions);
  return std::sqrt(squares / weights);
}

std::vector<double> MeasureSums::add(const Hindsight& hindsight,
                                     const Matrix<double>& predictions) {
  const Dataset& data = hindsight.data();
  auto regrets = hindsight.regrets(predictions);
  decisions_ += regrets.size();
  for (size_t i = 0; i < regrets.size(); ++i) {
    if (std::isnan(regrets[i])) continue;
    const double weight = data.decision_weight(i);
    ++complete_;
    regrets_ += weight * regrets[i];
    sizes_ += weight * std::abs(hindsight.least_costs()[i]);
    decision_weights_ += weight;
  }
  for (size_t i = 0; i < predictions.size(); ++i) {
    if (std::isnan(data.labels[i])) continue;
    const double weight = data.weights.empty() ? 1 : data.weights[i / data.targets()];
    const double error = predictions[i] - data.labels[i];
    errors_ += weight * error;
    squares_ += weight * error * error;
    label_weights_ += weight;
  }
  const auto [squares, weights] = seen_errors(hindsight.problem(), data, predictions);
  seen_squares_ += squares;
  seen_weights_ += weights;
  return regrets;
}

Measures MeasureSums::measures() const {
  return {.decisions = decisions_,
          .complete = complete_,
          .regret = regrets_ / decision_weights_,
          .normalised_regret =
              sizes_ > 0 ? regrets_ / sizes_ : std::numeric_limits<double>::quiet_NaN(),
          .rmse = std::sqrt(squares_ / label_weights_),
          .bias = errors_ / label_weights_,
          .quotient_error = std::sqrt(seen_squares_ / seen_weights_)};
}

Measures measure(const Hindsight& hindsight, const Matrix<double>& predictions) {
  MeasureSums tally;
  tally.add(hindsight, predictions);
  return tally.measures();
}

}  // namespace pllf
