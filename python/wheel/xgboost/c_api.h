// The part of XGBoost's C API that pllf calls. A wheel is built without XGBoost: late_xgboost.cpp
// defines these functions, and passes each call on to the library of the installed Python package.
#pragma once

#include <cstddef>
#include <cstdint>

using bst_ulong = std::uint64_t;
using DMatrixHandle = void*;
using BoosterHandle = void*;

// NOLINTBEGIN(bugprone-macro-parentheses)
// clang-format off
#define PLLF_XGBOOST_API(F)                                                                        \
  F(const char*, XGBGetLastError, (), ())                                                          \
  F(int, XGBoosterBoostedRounds, (void* a, int* b), (a, b))                                        \
  F(int, XGBoosterCreate, (void* const* a, bst_ulong b, void** c), (a, b, c))                      \
  F(int, XGBoosterFree, (void* a), (a))                                                            \
  F(int, XGBoosterGetNumFeature, (void* a, bst_ulong* b), (a, b))                                  \
  F(int, XGBoosterGetStrFeatureInfo, (void* a, const char* b, bst_ulong* c, const char*** d),      \
    (a, b, c, d))                                                                                  \
  F(int, XGBoosterLoadModel, (void* a, const char* b), (a, b))                                     \
  F(int, XGBoosterPredictFromDMatrix,                                                              \
    (void* a, void* b, const char* c, const bst_ulong** d, bst_ulong* e, const float** f),         \
    (a, b, c, d, e, f))                                                                            \
  F(int, XGBoosterPredictFromDense,                                                                \
    (void* a, const char* b, const char* c, void* d, const bst_ulong** e, bst_ulong* f,            \
     const float** g), (a, b, c, d, e, f, g))                                                      \
  F(int, XGBoosterSaveJsonConfig, (void* a, bst_ulong* b, const char** c), (a, b, c))              \
  F(int, XGBoosterSaveModelToBuffer, (void* a, const char* b, bst_ulong* c, const char** d),       \
    (a, b, c, d))                                                                                  \
  F(int, XGBoosterSetParam, (void* a, const char* b, const char* c), (a, b, c))                    \
  F(int, XGBoosterTrainOneIter, (void* a, void* b, int c, const char* d, const char* e),           \
    (a, b, c, d, e))                                                                               \
  F(int, XGCommunicatorAllreduce, (void* a, std::size_t b, int c, int d), (a, b, c, d))            \
  F(int, XGCommunicatorIsDistributed, (), ())                                                      \
  F(int, XGDMatrixCreateFromDense, (const char* a, const char* b, void** c), (a, b, c))            \
  F(int, XGDMatrixFree, (void* a), (a))                                                            \
  F(int, XGDMatrixGetDataAsCSR, (void* a, const char* b, bst_ulong* c, unsigned* d, float* e),     \
    (a, b, c, d, e))                                                                               \
  F(int, XGDMatrixGetFloatInfo, (void* a, const char* b, bst_ulong* c, const float** d),           \
    (a, b, c, d))                                                                                  \
  F(int, XGDMatrixGetStrFeatureInfo, (void* a, const char* b, bst_ulong* c, const char*** d),      \
    (a, b, c, d))                                                                                  \
  F(int, XGDMatrixNumNonMissing, (void* a, bst_ulong* b), (a, b))                                  \
  F(int, XGDMatrixNumRow, (void* a, bst_ulong* b), (a, b))                                         \
  F(int, XGDMatrixSliceDMatrixEx, (void* a, const int* b, bst_ulong c, void** d, int e),           \
    (a, b, c, d, e))                                                                               \
  F(int, XGDMatrixSetInfoFromInterface, (void* a, const char* b, const char* c), (a, b, c))
// clang-format on

#define PLLF_DECLARE(Result, name, parameters, arguments) Result name parameters;
// NOLINTEND(bugprone-macro-parentheses)
PLLF_XGBOOST_API(PLLF_DECLARE)
#undef PLLF_DECLARE

/// Throws `pllf::Error` if the file cannot be loaded.
void load_xgboost(const char* library);
