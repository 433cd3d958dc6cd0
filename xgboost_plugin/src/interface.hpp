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

/// Workers that went different ways would wait for each other for ever.
inline bool on_any_worker(bool holds, const AllReduce& cluster) {
  double count = holds ? 1 : 0;
  if (cluster) cluster({&count, 1});
  return count > 0;
}

/// The matrix's labels, weights or the like. Empty if it has none.
inline std::span<const float> field(DMatrixHandle matrix, const char* name) {
  bst_ulong size = 0;
  const float* values = nullptr;
  check(XGDMatrixGetFloatInfo(matrix, name, &size, &values));
  return {values, size};
}

inline size_t count_rows(DMatrixHandle matrix) {
  bst_ulong rows = 0;
  check(XGDMatrixNumRow(matrix, &rows));
  return rows;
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
