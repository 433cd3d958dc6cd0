#pragma once

#include <cstdint>
#include <string>

#include "pllf/xgb/handles.hpp"

namespace pllf::xgb {

/// Row-major floats in NumPy's array interface, which is how the C API takes them.
inline std::string array_interface(const float* data, size_t rows, size_t cols) {
  return R"({"data":[)" + std::to_string(reinterpret_cast<std::uintptr_t>(data)) +
         R"(,true],"shape":[)" + std::to_string(rows) + "," + std::to_string(cols) +
         R"(],"typestr":"<f4","version":3})";
}

/// The booster's whole configuration, as JSON.
inline std::string configuration(BoosterHandle booster) {
  bst_ulong length = 0;
  const char* text = nullptr;
  check(XGBoosterSaveJsonConfig(booster, &length, &text));
  return {text, length};
}

}  // namespace pllf::xgb
