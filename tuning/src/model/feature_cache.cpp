#include "model/feature_cache.hpp"

#include <numeric>
#include <utility>

namespace pllf {
namespace {

constexpr size_t kMostPredictions = 16;  // In a wide row.

// Each row gains its own predictions, and their distances from their decision's mean if it may see
// the other items.
Matrix<float> with_predictions(const Matrix<float>& given, const Matrix<double>& predictions,
                               const Dataset& data, DerivedKinds basis) {
  const size_t per_row = basis.stacked ? 1 : predictions.cols();
  require(predictions.size() == per_row * given.rows(), "the pilot does not fit the model");
  const size_t own = per_row <= kMostPredictions ? per_row : 0;
  const bool compared = basis.groups || predictions.cols() > 1;
  Matrix<float> x(given.rows(), given.cols() + (compared ? 2 * own : own));
  for (size_t i = 0, row = 0; i < data.decisions(); ++i) {
    const auto values = data.part(predictions, i);
    const double mean =
        std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    for (size_t first = 0; first < values.size(); first += per_row, ++row) {
      auto next = std::ranges::copy(given.row(row), x.row(row).begin()).out;
      for (const double value : values.subspan(first, own)) {
        *next++ = static_cast<float>(std::clamp(value, -1e37, 1e37));
        if (compared) *next++ = static_cast<float>(std::clamp(value - mean, -1e37, 1e37));
      }
    }
  }
  return x;
}

}  // namespace

const Features& FeatureCache::operator[](DerivedKinds basis) const {
  require(!basis.pilot, "a pilot cannot have its own predictions as a feature");
  return features_.get({basis, nullptr}, [&] {
    return std::make_unique<Features>(derived_->apply(*data_, coded_, basis));
  });
}

const Features& FeatureCache::of(const Member& member) const {
  DerivedKinds basis = member.candidate.basis;
  if (!std::exchange(basis.pilot, false)) return (*this)[basis];
  require(member.pilot != nullptr, "a model that has a pilot's predictions must start from it");
  return features_.get({basis, member.pilot.get()}, [&] {
    return std::make_unique<Features>(
        with_predictions((*this)[basis].values(),
                         predictions(*member.pilot, member.candidate.pilot.basis), *data_, basis));
  });
}

const Matrix<double>& FeatureCache::predictions(const Model& pilot, DerivedKinds basis) const {
  return pilots_.get(
      &pilot, [&] { return std::make_unique<Matrix<double>>(pilot.predict((*this)[basis])); });
}

}  // namespace pllf
