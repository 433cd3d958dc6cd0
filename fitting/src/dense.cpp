#include "pllf/dense.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dense.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pllf::dense::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A tile of results stays in registers, beside its operands: there are 32 with AVX-512, else 16.
constexpr size_t kTall = 4;
constexpr size_t kWide = HWY_MAX_BYTES >= 64 ? 5 : 3;

// NOLINTBEGIN(*-avoid-c-arrays): std::array would drop the vector types' attributes.

template <size_t Rows, size_t Vectors, bool Partial, Product Kind, class T>
HWY_INLINE void multiply_tile(const Block<const T>& a, const Block<const T>& b, const Block<T>& c,
                              size_t row, size_t col) {
  const hn::ScalableTag<T> d;
  const size_t lanes = hn::Lanes(d);
  const auto load = [&](const T* from) HWY_ATTR {
    return Partial ? hn::LoadN(d, from, c.cols - col) : hn::LoadU(d, from);
  };
  constexpr bool kTurned = Kind == Product::turned || Kind == Product::gated;
  const size_t down = kTurned ? 1 : a.stride;
  const size_t along = kTurned ? a.stride : 1;

  hn::Vec<decltype(d)> sums[Rows][Vectors];
  for (size_t i = 0; i < Rows; ++i) {
    for (size_t j = 0; j < Vectors; ++j) sums[i][j] = hn::Zero(d);
  }
  for (size_t k = 0; k < b.rows; ++k) {
    for (size_t j = 0; j < Vectors; ++j) {
      const auto right = load(b.row(k) + col + j * lanes);
      for (size_t i = 0; i < Rows; ++i) {
        sums[i][j] =
            hn::MulAdd(hn::Set(d, a.data[(row + i) * down + k * along]), right, sums[i][j]);
      }
    }
  }
  T* const corner = c.row(row) + col;
  const size_t stride = c.stride;
  HWY_UNROLL(8)
  for (size_t i = 0; i < Rows; ++i) {
    HWY_UNROLL(8)
    for (size_t j = 0; j < Vectors; ++j) {
      T* to = corner + i * stride + j * lanes;
      auto sum = sums[i][j];
      if (Kind == Product::rectified) sum = hn::Max(sum, hn::Zero(d));
      if (Kind == Product::gated) sum = hn::IfThenElseZero(hn::Gt(load(to), hn::Zero(d)), sum);
      Partial ? hn::StoreN(sum, d, to, c.cols - col) : hn::StoreU(sum, d, to);
    }
  }
}

template <size_t Vectors, bool Partial, Product Kind, class T>
void multiply_columns(const Block<const T> a, const Block<const T> b, const Block<T> c,
                      size_t col) {
  size_t row = 0;
  for (; Vectors <= kWide / 2 && row + 2 * kTall <= c.rows; row += 2 * kTall) {
    multiply_tile<Vectors <= kWide / 2 ? 2 * kTall : 1, Vectors, Partial, Kind>(a, b, c, row, col);
  }
  for (; row + kTall <= c.rows; row += kTall) {
    multiply_tile<kTall, Vectors, Partial, Kind>(a, b, c, row, col);
  }
  for (; row < c.rows; ++row) multiply_tile<1, Vectors, Partial, Kind>(a, b, c, row, col);
}

template <Product Kind, class T>
void multiply_as(Block<const T> a, Block<const T> b, Block<T> c) {
  const size_t lanes = hn::Lanes(hn::ScalableTag<T>());
  size_t col = 0;
  for (; col + kWide * lanes <= c.cols; col += kWide * lanes) {
    multiply_columns<kWide, false, Kind>(a, b, c, col);
  }
  if (c.cols - col >= 3 * lanes && c.cols - col < 4 * lanes) {
    multiply_columns<3, false, Kind>(a, b, c, col);
    col += 3 * lanes;
  }
  for (; col + 2 * lanes <= c.cols; col += 2 * lanes) {
    multiply_columns<2, false, Kind>(a, b, c, col);
  }
  for (; col < c.cols; col += lanes) multiply_columns<1, true, Kind>(a, b, c, col);
}

template <class T>
void multiply_all(Block<const T> a, Block<const T> b, Block<T> c, Product kind) {
  if (kind == Product::plain) multiply_as<Product::plain>(a, b, c);
  if (kind == Product::turned) multiply_as<Product::turned>(a, b, c);
  if (kind == Product::rectified) multiply_as<Product::rectified>(a, b, c);
  if (kind == Product::gated) multiply_as<Product::gated>(a, b, c);
}

template <size_t Rows, size_t Cols, class T>
HWY_INLINE void dot_tile(const Block<const T>& a, const Block<const T>& b, const Block<T>& c,
                         size_t row, size_t col) {
  const hn::ScalableTag<T> d;
  const size_t lanes = hn::Lanes(d);
  const size_t whole = a.cols - a.cols % lanes;
  hn::Vec<decltype(d)> sums[Rows][Cols];
  for (size_t i = 0; i < Rows; ++i) {
    const auto left = hn::LoadN(d, a.row(row + i) + whole, a.cols - whole);
    for (size_t j = 0; j < Cols; ++j) {
      sums[i][j] = hn::Mul(left, hn::LoadN(d, b.row(col + j) + whole, a.cols - whole));
    }
  }
  for (size_t k = 0; k < whole; k += lanes) {
    for (size_t i = 0; i < Rows; ++i) {
      const auto left = hn::LoadU(d, a.row(row + i) + k);
      for (size_t j = 0; j < Cols; ++j) {
        sums[i][j] = hn::MulAdd(left, hn::LoadU(d, b.row(col + j) + k), sums[i][j]);
      }
    }
  }
  HWY_UNROLL(8)
  for (size_t i = 0; i < Rows; ++i) {
    HWY_UNROLL(8)
    for (size_t j = 0; j < Cols; ++j) c.row(row + i)[col + j] += hn::ReduceSum(d, sums[i][j]);
  }
}

// NOLINTEND(*-avoid-c-arrays)

template <size_t Rows, class T>
void dot_rows(const Block<const T> a, const Block<const T> b, const Block<T> c, size_t row) {
  size_t col = 0;
  constexpr size_t kCols = Rows == 1 ? 8 : kWide + kWide / 4;
  for (; col + kCols <= c.cols; col += kCols) dot_tile<Rows, kCols>(a, b, c, row, col);
  for (; col + 2 <= c.cols; col += 2) dot_tile<Rows, 2>(a, b, c, row, col);
  for (; col < c.cols; ++col) dot_tile<Rows, 1>(a, b, c, row, col);
}

template <class T>
void dot_all(Block<const T> a, Block<const T> b, Block<T> c) {
  constexpr size_t kDepth = 4096 / sizeof(T);  // So that a tile's rows stay in the first cache.
  for (size_t k = 0; k < a.cols; k += kDepth) {
    const size_t depth = std::min(kDepth, a.cols - k);
    const auto left = a.columns(k, depth);
    const auto right = b.columns(k, depth);
    size_t row = 0;
    for (; row + kTall <= c.rows; row += kTall) dot_rows<kTall>(left, right, c, row);
    for (; row < c.rows; ++row) dot_rows<1>(left, right, c, row);
  }
}

}  // namespace
}  // namespace pllf::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pllf::dense {

void multiply(Block<const float> a, Block<const float> b, Block<float> c, Product kind) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(multiply_all<float>)(a, b, c, kind);
}

void multiply(Block<const double> a, Block<const double> b, Block<double> c, Product kind) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(multiply_all<double>)(a, b, c, kind);
}

void add_dots(Block<const float> a, Block<const float> b, Block<float> c) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(dot_all<float>)(a, b, c);
}

void add_dots(Block<const double> a, Block<const double> b, Block<double> c) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(dot_all<double>)(a, b, c);
}

}  // namespace pllf::dense
#endif
