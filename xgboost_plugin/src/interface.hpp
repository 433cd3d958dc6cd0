#pragma once

#include <cstdint>
#include <string>

#include "pllf/boosting.hpp"
#include "pllf/xgb/handles.hpp"

namespace pllf::xgb {

/// Row-major floats in NumPy's array interface, which is how the C API takes them.
inline std::string array_interface(const float* data, size_t rows, size_t cols) {
  return R"({"data":[)" + std::to_string(reinterpret_cast<std::uintptr_t>(data)) +
         R"(,true],"shape":[)" + std::to_string(rows) + "," + std::to_string(cols) +
         R"(],"typestr":"<f4","version":3})";
}

/// Grows one round's trees.
inline void boost(BoosterHandle booster, DMatrixHandle matrix, int round, size_t targets,
                  const TreeDerivatives& derivatives) {
  const size_t rows = derivatives.gradient.size() / targets;
  check(XGBoosterTrainOneIter(booster, matrix, round,
                              array_interface(derivatives.gradient.data(), rows, targets).c_str(),
                              array_interface(derivatives.hessian.data(), rows, targets).c_str()));
}

/// The booster's whole configuration, as JSON.
inline std::string configuration(BoosterHandle booster) {
  bst_ulong length = 0;
  const char* text = nullptr;
  check(XGBoosterSaveJsonConfig(booster, &length, &text));
  return {text, length};
}

}  // namespace pllf::xgb
