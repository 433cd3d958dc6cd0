#include "pllf/objective.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "residuals.hpp"

namespace pllf {
namespace {

// Per target, the weighted mean of term(row, residual) over the labels that are there.
template <class Term>
std::vector<double> mean_over_labels(const Objective& objective,
                                     std::span<const double> predictions, const AllReduce& reduce,
                                     Term term) {
  const auto& labels = objective.data().labels;
  require(predictions.empty() || predictions.size() == labels.size(), "there are ",
          predictions.size(), " predictions for ", labels.size(), " labels");
  const size_t targets = labels.cols();
  std::vector<double> sums(2 * targets);
  for (size_t row = 0; row < labels.rows(); ++row) {
    const double weight = objective.weight(row);
    for (size_t t = 0, i = row * targets; t < targets; ++t, ++i) {
      if (std::isnan(labels[i])) continue;
      sums[t] += weight * term(row, labels[i] - (predictions.empty() ? 0 : predictions[i]));
      sums[targets + t] += weight;
    }
  }
  if (reduce) reduce(sums);
  for (size_t t = 0; t < targets; ++t) sums[t] /= sums[targets + t] > 0 ? sums[targets + t] : 1;
  sums.resize(targets);
  return sums;
}

}  // namespace

std::vector<double> typical_residuals(const Objective& objective,
                                      std::span<const double> predictions,
                                      std::span<const double> scales, const AllReduce& reduce) {
  auto typical = mean_over_labels(objective, predictions, reduce, [&](size_t row, double r) {
    return std::sqrt(std::abs(scales.empty() ? r : r / scales[row]));
  });
  for (double& root : typical) {
    require(std::isfinite(root), "the predictions are no longer finite; the fit has diverged");
    // A perfect fit has no scale of its own, and any positive one leaves it where it is.
    root = std::max(root * root, 1e-30);
  }
  return typical;
}

Objective::Objective(const Dataset& data, const AllReduce& reduce)
    : data_(&data), weights_(data.weights) {
  data.validate();
  require(reduce || !data.labels.empty(), "there are no labels to fit");
  if (weights_.empty()) return;
  std::array sums{std::accumulate(weights_.begin(), weights_.end(), 0.0),
                  static_cast<double>(weights_.size())};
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
  require(request.smoothing.size() == data().targets() ||
              (request.smoothing.empty() && request.curvature.empty()),
          "smoothing takes one scale for each target, and the curvature needs it");
  return compute(request);
}

std::vector<double> Objective::smoothing(std::span<const double> predictions,
                                         const AllReduce& reduce) const {
  return typical_residuals(*this, predictions, {}, reduce);
}

std::vector<double> Objective::constant(std::span<const double> start,
                                        const AllReduce& reduce) const {
  if (!start.empty() && !sees_level()) return std::vector<double>(data().targets());
  return mean_over_labels(*this, start, reduce, [](size_t, double r) { return r; });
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
