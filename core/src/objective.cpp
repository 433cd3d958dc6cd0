#include "pllf/objective.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "residuals.hpp"

namespace pllf {

Objective::Objective(const Dataset& data, const AllReduce& reduce)
    : data_(&data), weights_(data.weights) {
  data.validate();
  require(reduce || !data.labels.empty(), "there are no labels to fit");
  if (weights_.empty() && !reduce) return;  // A worker without rows must join in the others' sum.
  const auto rows = static_cast<double>(data.rows());
  std::array sums{weights_.empty() ? rows : std::accumulate(weights_.begin(), weights_.end(), 0.0),
                  rows};
  if (reduce) reduce(sums);
  require(sums[0] > 0, "every sample weight is 0");
  weight_factor_ = sums[1] / sums[0];
  for (double& weight : weights_) weight *= weight_factor_;
}

double Objective::evaluate(const Request& request) const {
  size_t rows = request.decisions.empty() ? data().rows() : 0;
  for (const size_t decision : request.decisions) {
    require(decision < data().decisions(), "there is no decision ", decision, " among ",
            data().decisions());
    rows += data().row_count(decision);
  }
  const size_t size = rows * data().targets();
  require(request.predictions.size() == size, "there are ", request.predictions.size(),
          " predictions for ", size, " labels");
  for (const auto out : {request.gradient, request.curvature}) {
    require(out.empty() || out.size() == size, "there is room for ", out.size(),
            " derivatives, but ", size, " are needed");
  }
  require(request.smoothing.size() == smoothing_size() ||
              (request.smoothing.empty() && request.curvature.empty()),
          "smoothing takes one scale for each target, and the curvature needs it");
  return compute(request);
}

std::vector<double> Objective::smoothing(std::span<const double> predictions,
                                         const AllReduce& reduce) const {
  return typical_residuals<double>(
      {predictions, data().labels, data().targets(), reduce ? data().weights : weights_}, reduce);
}

std::vector<double> Objective::constant(std::span<const double> start,
                                        const AllReduce& reduce) const {
  if (!start.empty() && !sees_level()) return std::vector<double>(data().targets());
  const auto& labels = data().labels;
  require(start.empty() || start.size() == labels.size(), "there are ", start.size(),
          " predictions for ", labels.size(), " labels");
  if (start.empty()) return data().means([&](size_t i) { return labels[i]; }, reduce);
  return data().means([&](size_t i) { return labels[i] - start[i]; }, reduce);
}

double SquaredError::compute(const Request& request) const {
  const auto rows = data().rows_of(request.decisions);
  const size_t targets = data().targets();
  double sum = 0;
  for (size_t k = 0, i = 0; i < request.predictions.size(); ++k) {
    const size_t row = rows.empty() ? k : rows[k];
    const double row_weight = weight(row);
    for (size_t t = 0; t < targets; ++t, ++i) {
      const double label = data().labels(row, t);
      const double error = std::isnan(label) ? 0 : request.predictions[i] - label;
      sum += row_weight * error * error;
      if (!request.gradient.empty()) request.gradient[i] = row_weight * error;
      if (!request.curvature.empty()) request.curvature[i] = std::isnan(label) ? 0 : row_weight;
    }
  }
  return sum / 2;
}

}  // namespace pllf
