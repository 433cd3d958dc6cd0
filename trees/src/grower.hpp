#pragma once

#include "pllf/boosting.hpp"
#include "pllf/random.hpp"
#include "pllf/trees.hpp"
#include "tree.hpp"

namespace pllf::trees {

/// Grows the trees of one fit, and keeps their buffers. The arguments must outlive it.
class Grower {
 public:
  Grower(const Features& features, std::span<const double> unit, const TreeOptions& options);

  /// A Newton step on a random share of the rows, times `rate`. The derivatives are in multiples of
  /// each target's unit, and the tree's values in the labels' own.
  Tree grow(const TreeDerivatives& derivatives, double rate, Random& random);

 private:
  using Rows = std::span<std::uint32_t>;
  struct Split {
    float gain = 0;
    std::uint32_t feature = 0;
    float threshold = 0;
  };

  Rows sample(const TreeDerivatives& derivatives, Random& random);
  void try_thresholds(Rows rows, std::span<const float> totals, Random& random, Split& best);
  Split choose(Rows rows, Random& random);
  size_t partition(Rows rows, const Split& split);
  void add_leaf(Rows rows, const TreeDerivatives& derivatives, double rate, Tree& tree);

  const Matrix<float>& x_;
  std::span<const double> unit_;
  const TreeOptions& options_;
  std::span<const float> highest_;
  size_t gradients_;
  double share_;   // Of the rows, for a tree.
  size_t fewest_;  // Rows in a leaf.
  // Per row: 1, its Hessian, and the gradients that splits go by, padded to threes.
  Matrix<float> terms_;
  Matrix<float> above_;  // [terms, features]
  std::vector<float> thresholds_, gains_, totals_, leaf_;
  std::vector<std::uint32_t> rows_, spare_;
};

}  // namespace pllf::trees
