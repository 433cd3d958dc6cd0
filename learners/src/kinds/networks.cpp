#include "pllf/nn/networks.hpp"

#include "pllf/learners.hpp"

namespace pllf {
namespace {

LearnerKind::Made networks(const Parameters& parameters, const std::string& /*device*/) {
  return std::make_shared<nn::NetworksLearner>(from_parameters<nn::NetworksOptions>(parameters));
}

}  // namespace

template <>
LearnerKind describe_learner<struct NetworksTag>() {
  return {
      .name = "networks",
      .blended = true,
      .make = networks,
      .for_search = [](const Dataset&, const std::string& device) { return networks({}, device); }};
}

}  // namespace pllf
