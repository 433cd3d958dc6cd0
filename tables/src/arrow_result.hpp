#pragma once

#include <arrow/result.h>
#include <arrow/status.h>

#include <string_view>

#include "pllf/error.hpp"

namespace pllf {

inline void unwrap(const arrow::Status& status, std::string_view file) {
  if (!status.ok()) fail(file, ": ", status.message());
}

template <class T>
T unwrap(arrow::Result<T> result, std::string_view file) {
  unwrap(result.status(), file);
  return result.MoveValueUnsafe();
}

}  // namespace pllf
