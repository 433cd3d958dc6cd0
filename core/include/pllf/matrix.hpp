#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "pllf/error.hpp"

namespace pllf {

using std::size_t;

/// A row-major table of numbers. Eigen's own types stay out of the interface, since the way they
/// allocate changes with the caller's compiler flags; wrap `data()` in an `Eigen::Map` instead.
template <class T>
class Matrix {
 public:
  using value_type = T;
  using const_iterator = const T*;

  Matrix() = default;
  Matrix(size_t rows, size_t cols) : rows_(rows), cols_(cols), values_(rows * cols) {}
  Matrix(size_t rows, size_t cols, std::vector<T> values)
      : rows_(rows), cols_(cols), values_(std::move(values)) {
    require(values_.size() == rows * cols, "a matrix of ", rows, " x ", cols, " needs ",
            rows * cols, " values, but got ", values_.size());
  }

  size_t rows() const { return rows_; }
  size_t cols() const { return cols_; }
  size_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }

  T* data() { return values_.data(); }
  const T* data() const { return values_.data(); }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }

  T& operator[](size_t i) { return values_[i]; }
  const T& operator[](size_t i) const { return values_[i]; }
  T& operator()(size_t row, size_t col) { return values_[row * cols_ + col]; }
  const T& operator()(size_t row, size_t col) const { return values_[row * cols_ + col]; }

  /// `count` rows from `first` on, as one run of numbers.
  std::span<T> row(size_t first, size_t count = 1) {
    return {data() + first * cols_, count * cols_};
  }
  std::span<const T> row(size_t first, size_t count = 1) const {
    return {data() + first * cols_, count * cols_};
  }

  /// The given rows, in the given order. A matrix without rows stays so.
  Matrix select(std::span<const size_t> rows) const {
    if (rows_ == 0) return {};
    Matrix result(rows.size(), cols_);
    for (size_t i = 0; i < rows.size(); ++i) std::ranges::copy(row(rows[i]), result.row(i).begin());
    return result;
  }

  Matrix& operator+=(const Matrix& other) {
    require(rows_ == other.rows_ && cols_ == other.cols_, "cannot add a matrix of ", other.rows_,
            " x ", other.cols_, " to one of ", rows_, " x ", cols_);
    for (size_t i = 0; i < size(); ++i) values_[i] += other[i];
    return *this;
  }

  bool operator==(const Matrix&) const = default;

 private:
  size_t rows_ = 0;
  size_t cols_ = 0;
  std::vector<T> values_;
};

}  // namespace pllf
