#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <typeindex>
#include <utility>

#include "pllf/matrix.hpp"

namespace pllf {

/// A fixed matrix of features, cheap to copy. NaN is a gap.
///
/// A search fits hundreds of models to the same rows, so what a learner derives from them (a
/// factorisation, XGBoost's histograms) is kept here, and every copy shares it.
class Features {
 public:
  Features() : Features(Matrix<float>()) {}
  /// Throws `Error` for an infinite value.
  Features(Matrix<float> values);  // NOLINT(google-explicit-constructor)

  const Matrix<float>& values() const { return shared_->values; }
  size_t rows() const { return values().rows(); }
  size_t cols() const { return values().cols(); }

  /// `T(*this)`, built on first use. Safe to call from several threads.
  template <class T>
  const T& derived() const {
    const std::scoped_lock lock(shared_->mutex);
    auto& slot = shared_->derived[typeid(T)];
    if (!slot) slot = std::make_shared<T>(*this);
    return *static_cast<const T*>(slot.get());
  }

 private:
  struct Shared {
    Matrix<float> values;
    std::recursive_mutex mutex;
    std::map<std::type_index, std::shared_ptr<void>> derived;
  };
  std::shared_ptr<Shared> shared_;
};

}  // namespace pllf
