#pragma once

#include "model/once_per_key.hpp"
#include "pllf/predictor.hpp"

namespace pllf {

/// Some rows' features in each basis, and each pilot's predictions for them, derived once. The
/// rules, the data and the pilots must outlive it.
class FeatureCache {
 public:
  /// `coded` has the data's features with their categories coded.
  FeatureCache(const DerivedFeatures& derived, const Dataset& data, Features coded)
      : derived_(&derived), data_(&data), coded_(std::move(coded)) {}
  /// For rows that the rules were not fitted on.
  FeatureCache(const DerivedFeatures& derived, const Dataset& data)
      : FeatureCache(derived, data, derived.categories.apply(data.features)) {}

  /// Of a basis without the pilot's predictions.
  const Features& operator[](DerivedKinds basis) const;
  /// What the member's model takes.
  const Features& of(const Member& member) const;
  /// On the scale of its link.
  const Matrix<double>& predictions(const Model& pilot, DerivedKinds basis) const;
  /// Frees the features. None may be in use.
  void release() const { features_.clear(); }

 private:
  const DerivedFeatures* derived_;
  const Dataset* data_;
  Features coded_;
  OncePerKey<std::pair<DerivedKinds, const Model*>, Features> features_;
  OncePerKey<const Model*, Matrix<double>> pilots_;
};

/// What a member predicts for these rows, with `model` in place of its own.
Matrix<double> predict(const Member& member, const Model& model, const FeatureCache& rows,
                       std::optional<double> level);

/// Adds one number per column.
void add_to_rows(Matrix<double>& values, std::span<const double> offset);

}  // namespace pllf
