#include "pllf/boosting.hpp"

#include <array>

#include "residuals.hpp"

namespace pllf {
namespace {

template <class T>
void normalise(std::span<const T> gradient, std::span<const T> curvature, size_t targets,
               std::span<const double> unit, const TreeDerivatives& out, const AllReduce& reduce) {
  const size_t size = gradient.size();
  require(out.gradient.size() == size && out.hessian.size() == size, "there is room for ",
          out.gradient.size(), " derivatives, but ", size, " are needed");
  auto sums = target_sums(size, targets, [&](size_t i) { return curvature[i]; });
  const auto counts =
      target_sums(size, targets, [&](size_t i) { return curvature[i] > 0 ? T{1} : T{0}; });
  sums.insert(sums.end(), counts.begin(), counts.end());
  if (reduce) reduce(sums);

  // Factors for several rows side by side, so that the loop compiles to vector instructions.
  std::vector<T> per_curvature(targets * (1 + 64 / targets));
  std::vector<T> per_gradient(per_curvature.size());
  for (size_t j = 0; j < per_curvature.size(); ++j) {
    const size_t t = j % targets;
    const double factor = sums[t] > 0 ? sums[targets + t] / sums[t] : 1;
    per_curvature[j] = static_cast<T>(factor);
    per_gradient[j] = static_cast<T>(unit.empty() ? factor : factor / unit[t]);
  }
  for (size_t first = 0; first < size; first += per_curvature.size()) {
    const size_t count = std::min(per_curvature.size(), size - first);
    for (size_t j = 0, i = first; j < count; ++j, ++i) {
      out.gradient[i] = static_cast<float>(gradient[i] * per_gradient[j]);
    }
    for (size_t j = 0, i = first; j < count; ++j, ++i) {
      out.hessian[i] = static_cast<float>(curvature[i] * per_curvature[j]);
    }
  }
}

// A quick pass over what `Dataset::validate` would refuse.
bool plainly_valid(const Batch<float>& batch) {
  constexpr float kMost = std::numeric_limits<float>::max();
  int bad = 0;
  int weighty = batch.weights.empty() ? 1 : 0;
  for (const float label : batch.labels) bad |= static_cast<int>(std::abs(label) > kMost);
  for (const float weight : batch.weights) {
    bad |= static_cast<int>(!(weight >= 0)) | static_cast<int>(weight > kMost);
    weighty |= static_cast<int>(weight > 0);
  }
  return bad == 0 && weighty == 1 &&
         (batch.weights.empty() || batch.weights.size() * batch.targets == batch.labels.size());
}

}  // namespace

Dataset labels_of(const Batch<float>& batch) {
  require(batch.targets > 0, "there are no targets");
  Dataset data{.labels = {batch.labels.size() / batch.targets,
                          batch.targets,
                          {batch.labels.begin(), batch.labels.end()}},
               .weights = {batch.weights.begin(), batch.weights.end()}};
  data.validate();
  return data;
}

std::vector<double> differentiate(std::span<const Loss> losses, Batch<float> batch,
                                  const TreeDerivatives& out, const AllReduce& reduce) {
  if (batch.targets == 0 || !plainly_valid(batch)) {
    labels_of(batch);
    require(reduce != nullptr, "every sample weight is 0");  // Another worker's may not be.
  }
  auto smoothing = typical_residuals(batch, reduce);
  batch.smoothing = smoothing;
  evaluate(losses, batch, {.gradient = out.gradient, .hessian = out.hessian});
  normalise<float>(out.gradient, out.hessian, batch.targets, {}, out, reduce);
  return smoothing;
}

std::vector<double> ObjectiveDerivatives::operator()(const Objective& objective,
                                                     std::span<const double> predictions,
                                                     std::uint64_t seed, const TreeDerivatives& out,
                                                     std::span<const double> unit,
                                                     const AllReduce& reduce) {
  auto smoothing = objective.smoothing(predictions, reduce);
  gradient_.resize(predictions.size());
  curvature_.resize(predictions.size());
  objective.evaluate({.predictions = predictions,
                      .gradient = gradient_,
                      .curvature = curvature_,
                      .smoothing = smoothing,
                      .seed = seed});
  normalise<double>(gradient_, curvature_, smoothing.size(), unit, out, reduce);
  return smoothing;
}

double mean_loss(const Objective& objective, std::span<const double> predictions,
                 const AllReduce& reduce) {
  std::array sums{objective.evaluate({.predictions = predictions}), 0.0};
  const auto& labels = objective.data().labels;
  for (size_t row = 0; row < labels.rows(); ++row) {
    for (const double y : labels.row(row)) sums[1] += std::isnan(y) ? 0 : objective.weight(row);
  }
  if (reduce) reduce(sums);
  return sums[0] / sums[1];
}

}  // namespace pllf
