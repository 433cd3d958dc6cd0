#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <typeindex>
#include <utility>

#include "pllf/dense.hpp"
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

/// What turns each feature into one of mean 0 and variance 1, with a gap as 0.
struct Standardizer {
  Standardizer() = default;
  explicit Standardizer(const Features& features);

  /// Writes one column for each of `rows` or, if that is empty, for each row from `first` on.
  template <class T>
  void write(const Features& features, size_t first, std::span<const size_t> rows,
             dense::Block<T> columns) const;

  std::vector<double> mean;
  std::vector<double> factor;  ///< 1 / deviation, or 0 for a feature that never varies.
};

}  // namespace pllf
