#pragma once

#include <cstddef>
#include <span>

#include "pllf/loss.hpp"

namespace pllf {

/// Predictions and labels, row-major [rows, targets], with whatever varies the loss among them.
/// An element's loss is weight * side * scale * L(r / scale), where side is `under` if r > 0 and
/// `over` otherwise. An empty span stands for ones.
template <class T>
struct Batch {
  std::span<const T> predictions;
  std::span<const T> labels;
  std::size_t targets = 1;
  std::span<const T> weights = {};  ///< Per row.
  std::span<const T> scales = {};   ///< Per row: stretches the breakpoints.
  std::span<const T> under = {};    ///< Per element.
  std::span<const T> over = {};     ///< Per element.
  /// Per target, the typical size S of r / scale. When given, the kink at 0 is rounded off within
  /// `kRounding` * S, in value and gradient alike. The Hessian needs it.
  std::span<const double> smoothing = {};
  /// Whether a NaN label is left out, or makes the value NaN. Its derivatives are 0 either way.
  bool skip_missing = true;
};

/// Where the results go, element by element. Empty spans are not computed.
template <class T>
struct BatchResults {
  std::span<T> values = {};
  std::span<T> gradient = {};  ///< With respect to the prediction.
  /// Positive: the curvature of a parabola that lies above the loss, w / sqrt(r^2 + (c S)^2). The
  /// true one is 0 almost everywhere. docs/loss.md gives w and c.
  std::span<T> hessian = {};
};

inline constexpr double kRounding = 0.15;

/// The sum of the elements' losses. `losses` holds one loss for all targets, or one for each.
/// Runs on the widest vector instructions that the processor has.
double evaluate(std::span<const Loss> losses, const Batch<float>& batch,
                const BatchResults<float>& results = {});
double evaluate(std::span<const Loss> losses, const Batch<double>& batch,
                const BatchResults<double>& results = {});

template <class T>
double evaluate(const Loss& loss, const Batch<T>& batch, const BatchResults<T>& results = {}) {
  return evaluate(std::span(&loss, 1), batch, results);
}

}  // namespace pllf
