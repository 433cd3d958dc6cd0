#include "pllf/linear.hpp"

#include "pllf/learners.hpp"
#include "pllf/ridge.hpp"

namespace pllf {

template <>
LearnerKind describe_learner<struct LinearTag>() {
  return {.name = "linear",
          .portable = true,
          .blended = true,
          .make = [](const Parameters& parameters, const std::string&) -> LearnerKind::Made {
            return std::make_shared<LinearLearner>(from_parameters<LinearOptions>(parameters));
          },
          .for_search = [](const Dataset&, const std::string&) { return ridge_path(); },
          .for_paper = {{"iterations", "30"}}};
}

}  // namespace pllf
