#include "pllf/trees.hpp"

#include "pllf/learners.hpp"

namespace pllf {
namespace {

constexpr TreeOptions kForest{.rounds = 8,
                              .stages = 4,
                              .trees = 18,
                              .rate = 0.5,
                              .depth = 24,
                              .leaf = 4,
                              .lambda = 1,
                              .rows = 0.6,
                              .columns = 0.5};

LearnerKind::Made boosted(const Parameters& parameters, const std::string& /*device*/) {
  return std::make_shared<TreeLearner>(from_parameters<TreeOptions>(parameters));
}

LearnerKind::Made forest(const Parameters& parameters, const std::string& /*device*/) {
  Parameters all = parameters;
  all.merge(to_parameters(kForest));
  return std::make_shared<TreeLearner>(from_parameters<TreeOptions>(all), "forest");
}

}  // namespace

template <>
LearnerKind describe_learner<struct BoostedTag>() {
  return {
      .name = "boosted",
      .blended = true,
      .make = boosted,
      .for_search = [](const Dataset&, const std::string& device) { return boosted({}, device); }};
}

template <>
LearnerKind describe_learner<struct ForestTag>() {
  return {
      .name = "forest",
      .blended = true,
      .make = forest,
      .for_search = [](const Dataset&, const std::string& device) { return forest({}, device); }};
}

}  // namespace pllf
