#include "round.hpp"

#include "interface.hpp"

namespace pllf::xgb {

void Round::differentiate(const pllf::Objective& objective, std::span<const double> predictions,
                          std::uint64_t seed, const AllReduce& reduce) {
  smoothing_ = objective.smoothing(predictions, reduce);
  gradient_.resize(predictions.size());
  curvature_.resize(predictions.size());
  objective.evaluate({.predictions = predictions,
                      .gradient = gradient_,
                      .curvature = curvature_,
                      .smoothing = smoothing_,
                      .seed = seed});

  const size_t targets = smoothing_.size();
  std::vector<double> sums(2 * targets);
  for (size_t t = 0; t < targets; ++t) {
    double total = 0;
    double count = 0;
    for (size_t i = t; i < curvature_.size(); i += targets) {
      total += curvature_[i];
      count += curvature_[i] > 0 ? 1 : 0;
    }
    sums[t] = total;
    sums[targets + t] = count;
  }
  if (reduce) reduce(sums);
  mean_curvature_.resize(targets);
  for (size_t t = 0; t < targets; ++t) {
    mean_curvature_[t] = sums[t] > 0 ? sums[t] / sums[targets + t] : 1;
  }
}

void Round::boost(BoosterHandle booster, DMatrixHandle matrix, int round,
                  std::span<const double> unit) {
  const size_t targets = unit.size();
  tree_gradient_.resize(gradient_.size());
  tree_hessian_.resize(gradient_.size());
  for (size_t t = 0; t < targets; ++t) {
    const double factor = 1 / mean_curvature_[t];
    const double in_units = factor / unit[t];
    for (size_t i = t; i < gradient_.size(); i += targets) {
      tree_gradient_[i] = static_cast<float>(gradient_[i] * in_units);
      tree_hessian_[i] = static_cast<float>(curvature_[i] * factor);
    }
  }
  const size_t rows = gradient_.size() / targets;
  check(XGBoosterTrainOneIter(booster, matrix, round,
                              array_interface(tree_gradient_.data(), rows, targets).c_str(),
                              array_interface(tree_hessian_.data(), rows, targets).c_str()));
}

}  // namespace pllf::xgb
