#include "tree.hpp"

#include <array>

namespace pllf::trees {

// Several rows go down side by side, without a branch, so that their loads overlap.
void Tree::add_to(const Matrix<float>& x, size_t first, size_t count, Matrix<double>& sums) const {
  constexpr size_t kAbreast = 16;
  const size_t targets = sums.cols();
  for (const size_t last = first + count; first < last; first += kAbreast) {
    std::array<const float*, kAbreast> rows{};
    for (size_t k = 0; k < kAbreast; ++k) rows[k] = x.row(std::min(first + k, last - 1)).data();
    std::array<std::uint32_t, kAbreast> at{};
    for (std::uint32_t moved = 1; moved != 0;) {
      moved = 0;
#pragma GCC unroll 16
      for (size_t k = 0; k < kAbreast; ++k) {
        const Node& node = nodes[at[k]];
        moved |= node.next ^ at[k];
        at[k] = node.next + static_cast<std::uint32_t>(rows[k][node.feature] > node.threshold);
      }
    }
    for (size_t k = 0; k < std::min(kAbreast, last - first); ++k) {
      const float* leaf = &values[nodes[at[k]].leaf * targets];
      double* to = &sums(first + k, 0);
      if (targets == 1) *to += *leaf;
      for (size_t t = 0; targets > 1 && t < targets; ++t) to[t] += leaf[t];
    }
  }
}

void add_trees(std::span<const Tree> trees, const Matrix<float>& x, Matrix<double>& sums) {
  constexpr size_t kPart = 1024;  // Rows that stay in cache while the trees pass.
  for (size_t first = 0; first < x.rows(); first += kPart) {
    for (const Tree& tree : trees) tree.add_to(x, first, std::min(kPart, x.rows() - first), sums);
  }
}

}  // namespace pllf::trees
