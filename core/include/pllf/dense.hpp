#pragma once

#include <cstddef>

/// The two matrix products in the learners' inner loops. Eigen fixes its instruction set when it
/// is compiled; these choose theirs at run time, so a portable build still gets AVX-512.
namespace pllf::dense {

/// Part of a row-major matrix, whose rows start `stride` numbers apart.
template <class T>
struct Block {
  T* data;
  std::size_t rows;
  std::size_t cols;
  std::size_t stride = cols;

  T* row(std::size_t i) const { return data + i * stride; }
  Block columns(std::size_t first, std::size_t count) const {
    return {data + first, rows, count, stride};
  }
  Block<const T> view() const { return {data, rows, cols, stride}; }
};

enum class Product : unsigned char {
  plain,      ///< c = a b
  rectified,  ///< c = max(a b, 0)
  gated,      ///< c = transpose(a) b where c was positive, and 0 elsewhere
};

void multiply(Block<const float> a, Block<const float> b, Block<float> c,
              Product kind = Product::plain);
void multiply(Block<const double> a, Block<const double> b, Block<double> c,
              Product kind = Product::plain);

/// c += a transpose(b)
void add_dots(Block<const float> a, Block<const float> b, Block<float> c);
void add_dots(Block<const double> a, Block<const double> b, Block<double> c);

}  // namespace pllf::dense
