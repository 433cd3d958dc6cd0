#include <dlfcn.h>
#include <xgboost/c_api.h>

#include <atomic>

#include "pllf/error.hpp"

namespace {

std::atomic<void*> loaded = nullptr;

void* find(const char* name) {
  pllf::require(loaded != nullptr, "this model needs XGBoost; pip install xgboost");
  void* function = dlsym(loaded, name);
  pllf::require(function != nullptr, "the installed XGBoost has no ", name,
                "; pllf needs 3.1 or later");
  return function;
}

}  // namespace

void load_xgboost(const char* library) {
  loaded = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  pllf::require(loaded != nullptr, "cannot load ", library);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PLLF_PASS_ON(Result, name, parameters, arguments)                        \
  Result name parameters {                                                       \
    static const auto function = reinterpret_cast<decltype(&name)>(find(#name)); \
    return function arguments;                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)
PLLF_XGBOOST_API(PLLF_PASS_ON)
