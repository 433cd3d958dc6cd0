#include "pllf/xgb/handles.hpp"

#include <atomic>
#include <string_view>

#include "interface.hpp"

namespace pllf::xgb {

namespace {

thread_local bool ended = false;

struct EndWatch {
  ~EndWatch() { ended = true; }
};

std::span<const float> predict(BoosterHandle booster, DMatrixHandle matrix, bool raw,
                               bool training) {
  const auto config = std::string(raw ? R"({"type":1,)" : R"({"type":0,)") +
                      R"("iteration_begin":0,"iteration_end":0,"strict_shape":true,"training":)" +
                      to_text(training) + "}";
  const bst_ulong* shape = nullptr;
  bst_ulong dimensions = 0;
  const float* values = nullptr;
  check(XGBoosterPredictFromDMatrix(booster, matrix, config.c_str(), &shape, &dimensions, &values));
  return {values, shape[0] * shape[1]};
}

}  // namespace

// Freeing uses XGBoost's thread-local objects, which are gone by the time that statics are
// destroyed. Such a handle is kept reachable, so that no leak checker reports it.
void release(void* handle, int (*free)(void*)) {
  struct Kept {
    void* handle;
    const Kept* next;
  };
  static std::atomic<const Kept*> kept = nullptr;
  if (ended) {
    auto* own = new Kept{handle, nullptr};
    own->next = kept.exchange(own);
  } else {
    free(handle);
  }
}

void check(int status) {
  thread_local const EndWatch watch;
  if (status == 0) return;
  const std::string_view message = XGBGetLastError();
  fail("XGBoost: ", message.substr(0, message.find("\nStack trace")));
}

DMatrix make_matrix(const Matrix<float>& features, const Matrix<double>& labels) {
  DMatrixHandle handle = nullptr;
  check(XGDMatrixCreateFromDense(
      array_interface(features.data(), features.rows(), features.cols()).c_str(),
      R"({"missing":NaN,"nthread":1})", &handle));
  DMatrix matrix(handle);
  if (!labels.empty()) {
    require(labels.rows() == features.rows(), "there are ", features.rows(),
            " rows of features but ", labels.rows(), " of labels");
    const std::vector<float> floats(labels.begin(), labels.end());
    check(XGDMatrixSetInfoFromInterface(
        handle, "label", array_interface(floats.data(), labels.rows(), labels.cols()).c_str()));
  }
  return matrix;
}

Booster make_booster(DMatrixHandle matrix, const Parameters& parameters) {
  BoosterHandle handle = nullptr;
  check(XGBoosterCreate(&matrix, matrix == nullptr ? 0 : 1, &handle));
  Booster booster(handle);
  set_parameters(handle, parameters);
  return booster;
}

void set_parameters(BoosterHandle booster, const Parameters& parameters) {
  for (const auto& [name, value] : parameters) {
    check(XGBoosterSetParam(booster, name.c_str(), value.c_str()));
  }
}

std::span<const float> margins(BoosterHandle booster, DMatrixHandle matrix, bool training) {
  return predict(booster, matrix, true, training);
}

std::span<const float> predictions(BoosterHandle booster, DMatrixHandle matrix) {
  return predict(booster, matrix, false, false);
}

}  // namespace pllf::xgb
