#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

/// Sums over row-major [rows, targets] arrays, per target.
namespace pllf {

/// Replaces each number with its sum over all the workers of a cluster. Empty on one machine.
using AllReduce = std::function<void(std::span<double>)>;

/// The sums of term(i) over the positions i below `size`.
std::vector<double> target_sums(std::size_t size, std::size_t targets, auto term) {
  // Several rows side by side, so that the loop compiles to vector instructions.
  std::vector<double> lanes(targets * ((63 + targets) / std::max<std::size_t>(targets, 1)));
  for (std::size_t first = 0; first < size; first += lanes.size()) {
    const std::size_t count = std::min(lanes.size(), size - first);
    for (std::size_t j = 0; j < count; ++j) lanes[j] += term(first + j);
  }
  for (std::size_t j = lanes.size(); j-- > targets;) lanes[j - targets] += lanes[j];
  lanes.resize(targets);
  return lanes;
}

/// The means of term(i) where there is a label, with optional weights per row; or 0 with none.
template <class T>
std::vector<double> label_means(std::span<const T> labels, std::size_t targets,
                                std::span<const T> weights, auto term,
                                const AllReduce& reduce = {}) {
  const auto means = [&](auto weight) {
    auto sums = target_sums(labels.size(), targets, [&](std::size_t i) {
      const auto value = weight(i) * term(i);
      return std::isnan(labels[i]) ? 0 : value;
    });
    const auto totals = target_sums(labels.size(), targets, [&](std::size_t i) {
      const T value = weight(i);
      return std::isnan(labels[i]) ? 0 : value;
    });
    sums.insert(sums.end(), totals.begin(), totals.end());
    if (reduce) reduce(sums);
    for (std::size_t t = 0; t < targets; ++t) {
      sums[t] /= sums[targets + t] > 0 ? sums[targets + t] : 1;
    }
    sums.resize(targets);
    return sums;
  };
  if (weights.empty()) return means([](std::size_t) { return T{1}; });
  if (targets == 1) return means([&](std::size_t i) { return weights[i]; });
  return means([&](std::size_t i) { return weights[i / targets]; });
}

}  // namespace pllf
