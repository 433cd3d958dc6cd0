#include "pllf/learners.hpp"
#include "pllf/ridge.hpp"

namespace pllf {

template <>
LearnerKind describe_learner<struct LevelsTag>() {
  return {.name = "levels",
          .portable = true,
          .make = [](const Parameters& parameters, const std::string&) {
            require(parameters.empty(), "the items' levels take no parameters");
            return ridge_pilots().levels;
          }};
}

}  // namespace pllf
