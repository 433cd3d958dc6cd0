#pragma once

#include <cmath>
#include <vector>

#include "pllf/batch.hpp"
#include "pllf/error.hpp"
#include "pllf/objective.hpp"
#include "pllf/sums.hpp"

namespace pllf {

/// The dataset's weights over the objective's. Each worker of a cluster may have scaled its own, so
/// sums are multiplied by this before they are reduced.
inline double weight_unit(const Objective& objective) {
  for (size_t row = 0; row < objective.weights().size(); ++row) {
    if (objective.weight(row) > 0) return objective.data().weight(row) / objective.weight(row);
  }
  return 1;
}

/// Per target, S = (mean sqrt|r|)^2, of the residuals over their rows' scales if there are any.
template <class T>
std::vector<double> typical_residuals(const Batch<T>& in, const AllReduce& reduce) {
  require(in.predictions.size() == in.labels.size(), "there are ", in.predictions.size(),
          " predictions for ", in.labels.size(), " labels");
  const auto mean = [&](auto term) {
    return label_means(in.labels, in.targets, in.weights, term, reduce);
  };
  const auto root = [&](size_t i) { return std::sqrt(std::abs(in.labels[i] - in.predictions[i])); };
  auto typical = in.scales.empty() ? mean(root) : mean([&](size_t i) {
    return root(i) / std::sqrt(in.scales[i / in.targets]);
  });
  for (double& value : typical) {
    require(std::isfinite(value), "the predictions are no longer finite; the fit has diverged");
    // A perfect fit has no scale of its own, and any positive one leaves it where it is.
    value = std::max(value * value, sizeof(T) == sizeof(float) ? 1e-20 : 1e-30);
  }
  return typical;
}

}  // namespace pllf
