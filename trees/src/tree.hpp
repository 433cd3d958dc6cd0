#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "pllf/matrix.hpp"

namespace pllf::trees {

/// Node 0 is the root. A row goes from a node to its `next`, or to the node after that if its
/// feature is above the threshold, which a gap never is. A leaf is its own `next`.
struct Tree {
  struct Node {
    std::uint32_t feature;
    float threshold;  ///< Infinite in a leaf.
    std::uint32_t next;
    std::uint32_t leaf;  ///< A leaf's number.
  };

  /// Adds its values for `count` rows of `x`, from `first` on, to those rows of `sums`.
  void add_to(const Matrix<float>& x, size_t first, size_t count, Matrix<double>& sums) const;

  std::vector<Node> nodes;
  std::vector<float> values;  ///< [leaves, targets]
};

/// Adds the values of all the trees, for all rows.
void add_trees(std::span<const Tree> trees, const Matrix<float>& x, Matrix<double>& sums);

}  // namespace pllf::trees
