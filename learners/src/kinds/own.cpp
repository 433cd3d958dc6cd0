#include "pllf/learners.hpp"

namespace pllf {
namespace {

LearnerKind::Made (*own_maker)(const Parameters&) =
    nullptr;  // NOLINT(*-non-const-global-variables)

}  // namespace

void offer_own_learners(LearnerKind::Made (*make)(const Parameters&)) { own_maker = make; }

template <>
LearnerKind describe_learner<struct OwnTag>() {
  return {.name = "own", .make = [](const Parameters& parameters, const std::string& /*device*/) {
            require(own_maker != nullptr,
                    "this model has a part that is its maker's own estimator, which runs only in "
                    "Python; open it with pllf.DecisionRegressor.load");
            return own_maker(parameters);
          }};
}

}  // namespace pllf
