#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "pllf/matrix.hpp"

namespace pllf {

/// log(x / floor) from `floor` to `ceiling`, and its tangent beyond either. So it takes zero and
/// negative numbers, and its inverse cannot explode on a row unlike any seen before.
struct SoftLog {
  /// For these values, of which NaNs are skipped. None unless most of them are positive.
  static std::optional<SoftLog> fit(std::vector<double> values);
  /// The same for a feature, which gains from a log only if its long tail is on the right.
  static std::optional<SoftLog> fit_if_skewed(const std::vector<double>& values);

  double operator()(double x) const;

  /// The derivative of the inverse, given its value.
  double stretch(double x) const { return std::min(std::max(x, floor), ceiling); }

  double floor, ceiling;
};

/// The scale that a model predicts on: per target, a log or none.
struct Link {
  /// Logs for the targets that are mostly positive.
  static Link logs_of(const Matrix<double>& labels);

  bool identity() const;
  /// These work in place, on whole rows.
  void apply(std::span<double> values) const;
  void invert(std::span<double> values) const;

  std::vector<std::optional<SoftLog>> logs;  ///< Empty for the identity.
};

}  // namespace pllf
