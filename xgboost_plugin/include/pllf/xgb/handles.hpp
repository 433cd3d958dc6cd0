#pragma once

#include <xgboost/c_api.h>

#include <memory>
#include <span>

#include "pllf/matrix.hpp"
#include "pllf/parameters.hpp"

/// Owners for the handles of XGBoost's C API.
namespace pllf::xgb {

/// Throws XGBoost's own message as an `Error` unless the status of a call is 0.
void check(int status);

/// Frees a handle, unless the program is ending and that is no longer safe.
void release(void* handle, int (*free)(void*));

template <int (*Free)(void*)>
struct Release {
  void operator()(void* handle) const { release(handle, Free); }
};
using DMatrix = std::unique_ptr<void, Release<XGDMatrixFree>>;
using Booster = std::unique_ptr<void, Release<XGBoosterFree>>;

/// NaN is a gap. The labels are optional.
DMatrix make_matrix(const Matrix<float>& features, const Matrix<double>& labels = {});
/// `matrix` is the one to train on, or null.
Booster make_booster(DMatrixHandle matrix, const Parameters& parameters = {});
void set_parameters(BoosterHandle booster, const Parameters& parameters);

/// Raw predictions, row-major [rows, targets], which the booster's next prediction overwrites.
std::span<const float> margins(BoosterHandle booster, DMatrixHandle matrix, bool training = false);
/// The same after the link of the booster's own objective, if it has one.
std::span<const float> predictions(BoosterHandle booster, DMatrixHandle matrix);

}  // namespace pllf::xgb
