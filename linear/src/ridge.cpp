#include "pllf/ridge.hpp"

#include "level_learner.hpp"
#include "pllf/linear.hpp"

namespace pllf {

const PilotLearners& ridge_pilots() {
  static const std::vector penalties{30.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-5};
  static const PilotLearners pilots{
      .path = std::make_shared<LinearLearner>(
          LinearOptions{.penalties = penalties, .exact = false, .iterations = 12}),
      .at =
          [](std::optional<double> penalty) {
            return std::make_shared<LinearLearner>(penalty ? LinearOptions{.penalties = {*penalty}}
                                                           : LinearOptions{.penalties = penalties,
                                                                           .choose = true,
                                                                           .exact = false,
                                                                           .iterations = 20});
          },
      .levels = std::make_shared<LevelLearner>(),
      .can_fit_levels = LevelLearner::suits};
  return pilots;
}

}  // namespace pllf
