#pragma once

#include "model/once_per_key.hpp"
#include "pllf/predictor.hpp"

namespace pllf {

/// Some rows' features in each basis, derived once. The rules and the data must outlive it.
class FeatureCache {
 public:
  FeatureCache(const DerivedFeatures& derived, const Dataset& data)
      : derived_(&derived), data_(&data) {}

  const Features& operator[](DerivedKinds basis) const {
    return features_.get(
        basis, [&] { return std::make_unique<Features>(derived_->apply(*data_, basis)); });
  }

 private:
  const DerivedFeatures* derived_;
  const Dataset* data_;
  OncePerKey<DerivedKinds, Features> features_;
};

/// What a member predicts for these rows, with `model` in place of its own.
Matrix<double> predict(const Member& member, const Model& model, const FeatureCache& rows,
                       std::optional<double> level);

/// Adds one number per column.
void add_to_rows(Matrix<double>& values, std::span<const double> offset);

}  // namespace pllf
