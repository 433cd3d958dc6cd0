#pragma once

#include <string>

#include "pllf/learner.hpp"

namespace pllf {

/// One tree a round at a low rate is boosting, and many deep ones in a few rounds are a forest.
struct TreeOptions {
  size_t rounds = 256;
  size_t stages = 6;  ///< Each has twice the rounds of the one before.
  size_t trees = 1;   ///< Per round. They are averaged.
  double rate = 0.1;
  size_t depth = 9;
  size_t leaf = 4;       ///< The fewest rows on either side of a split.
  double lambda = 5;     ///< Shrinks a leaf as this many more rows without an error would.
  double rows = 0.5;     ///< The share of the rows that a tree is grown on.
  double columns = 0.8;  ///< The share of the features that a split chooses among.
  size_t draws = 1;      ///< The thresholds that a split tries for each of those.

  void fields(auto visit) {
    visit("rounds", rounds);
    visit("stages", stages);
    visit("trees", trees);
    visit("rate", rate);
    visit("depth", depth);
    visit("leaf", leaf);
    visit("lambda", lambda);
    visit("rows", rows);
    visit("columns", columns);
    visit("draws", draws);
  }
};

/// Trees with random thresholds, as in Geurts, Ernst and Wehenkel's "Extremely randomized trees"
/// (2006), grown by Newton steps under any objective. Their average is smoother than that of trees
/// with the best thresholds, and they need no histograms. With several targets a leaf holds a value
/// for each.
class TreeLearner final : public Learner {
 public:
  explicit TreeLearner(TreeOptions options = {}, std::string name = "boosted");

  std::unique_ptr<Model> fit(const Features& features, const Objective& objective,
                             const FitOptions& options = {}) const override;
  bool splits() const override { return true; }
  int doublings() const override { return static_cast<int>(options_.stages); }
  std::string name() const override { return name_; }
  Parameters parameters() const override { return to_parameters(options_); }
  std::unique_ptr<Model> load(const std::filesystem::path& file) const override;

 private:
  TreeOptions options_;
  std::string name_;
};

}  // namespace pllf
