#pragma once

#include "pllf/learner.hpp"
#include "tree.hpp"

namespace pllf::trees {

/// prediction = constant + the sum of the trees.
class TreeModel final : public Model {
 public:
  /// Throws `Error` unless every path of the file's trees ends in a leaf.
  static std::unique_ptr<TreeModel> read(const std::filesystem::path& file);

  Matrix<double> predict(const Features& features) const override;
  std::filesystem::path save(const std::filesystem::path& stem) const override;

  size_t inputs = 0;
  std::vector<double> constant;
  std::vector<Tree> trees;
};

}  // namespace pllf::trees
