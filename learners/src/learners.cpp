#include "pllf/learners.hpp"

#include <algorithm>
#include <array>

namespace pllf {

// One line for each learner in `kinds/`.
// clang-format off
constexpr std::array kLearners{
    describe_learner<struct LinearTag>,
    describe_learner<struct ForestTag>,
    describe_learner<struct BoostedTag>,
    describe_learner<struct NetworksTag>,
    describe_learner<struct MlpTag>,
    describe_learner<struct XgboostTag>,
    describe_learner<struct LevelsTag>,
    describe_learner<struct OwnTag>,
};
// clang-format on

const std::vector<LearnerKind>& learner_kinds() {
  static const auto kinds = [] {
    std::vector<LearnerKind> all;
    for (const auto describe : kLearners) all.push_back(describe());
    return all;
  }();
  return kinds;
}

const LearnerKind& learner_kind(const std::string& name) {
  const auto found = std::ranges::find(learner_kinds(), name, &LearnerKind::name);
  if (found != learner_kinds().end()) return *found;
  fail("there is no model \"", name, "\"; there are ", joined(learner_names()));
}

std::vector<std::string> learner_names() {
  std::vector<std::string> names;
  for (const LearnerKind& kind : learner_kinds()) {
    if (kind.for_search != nullptr) names.push_back(kind.name);
  }
  return names;
}

LearnerKind::Made make_learner(const std::string& name, const Parameters& parameters,
                               const std::string& device) {
  return learner_kind(name).make(parameters, device);
}

LearnerKind::Made paper_learner(const std::string& name, const std::string& device) {
  const LearnerKind& kind =
      name == "auto" ? *std::ranges::find(learner_kinds(), true, &LearnerKind::paper_default)
                     : learner_kind(name);
  return kind.make(kind.for_paper, device);
}

std::vector<LearnerKind::Made> search_learners(const std::string& name, const Dataset& data,
                                               const std::string& device, bool single,
                                               const std::vector<std::string>& uninstalled) {
  std::vector<LearnerKind::Made> learners;
  for (const auto& one : name == "auto" ? learner_names() : std::vector{name}) {
    const LearnerKind& kind = learner_kind(one);
    const bool usual = single ? kind.portable : kind.blended || (kind.on_device && device != "cpu");
    if (one != name && (!usual || std::ranges::count(uninstalled, one) > 0)) continue;
    require(kind.portable || !single, "--single makes a model that runs without pllf, but the ",
            one, " model needs it; leave out one of the two options");
    require(kind.for_search != nullptr, "the ", one, " model is only for recipes");
    learners.push_back(kind.for_search(data, device));
  }
  return learners;
}

}  // namespace pllf
