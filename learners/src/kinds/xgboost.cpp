#include <algorithm>

#include "pllf/learners.hpp"
#include "pllf/xgb/learner.hpp"

namespace pllf {
namespace {

// Small, slow and subsampled trees, whose capacity the number of rounds then sets.
Parameters trees_for(const Dataset& data) {
  // A round costs rows x features x targets, so larger data takes fewer and longer steps.
  const size_t work = data.labels.size() * data.features.cols();
  const int rounds = work < 150'000 ? 256 : work < 10'000'000 ? 64 : 32;
  const double features_per_tree = std::max(12.0, 1000.0 / static_cast<double>(data.targets()));
  Parameters trees{
      {"rounds", to_text(rounds)},
      {"eta", rounds == 256  ? "0.06"
              : rounds == 64 ? "0.15"
                             : "0.2"},
      {"max_depth", "4"},
      {"min_child_weight", "10"},
      {"lambda", "5"},
      {"max_bin", "32"},
      {"subsample", "0.6"},
      {"colsample_bytree",
       to_text(std::min(1.0, features_per_tree / static_cast<double>(data.features.cols())))},
      {"colsample_bynode", "0.5"}};
  if (data.targets() > 1) trees["multi_strategy"] = "multi_output_tree";
  return trees;
}

LearnerKind::Made make_trees(const Parameters& parameters, const std::string& device) {
  auto options = xgb::BoostedLearner::options_from(parameters);
  options.device = device;
  return std::make_shared<xgb::BoostedLearner>(options);
}

}  // namespace

template <>
LearnerKind describe_learner<struct XgboostTag>() {
  return {
      .name = "xgboost",
      .on_device = true,
      .portable = true,
      .make = make_trees,
      .for_search = [](const Dataset& data,
                       const std::string& device) { return make_trees(trees_for(data), device); },
      .for_paper = {{"rounds", "100"}, {"eta", "0.3"}, {"max_depth", "6"}},
      .paper_default = true};
}

}  // namespace pllf
