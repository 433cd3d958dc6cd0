#include "pllf/recipe.hpp"

#include <cmath>
#include <iomanip>

#include "pllf/levels.hpp"

namespace pllf {

Loss SlopeShape::loss(double spread) const {
  Loss::Shape shape{.breakpoints = {-4, -2, -1, -0.5, -0.25, 0, 0.25, 0.5, 1, 2, 4}};
  for (const double middle :
       {-6., -3., -1.5, -0.75, -0.375, -0.15, 0.15, 0.375, 0.75, 1.5, 3., 6.}) {
    const double side = std::copysign(1.0, middle);
    shape.slopes.push_back(side * std::exp(side * tilt) * std::pow(std::abs(middle), bend));
  }
  return Loss(std::move(shape)).rescaled(spread);
}

std::string Candidate::describe() const {
  if (dynamic_cast<const LevelLearner*>(learner.get()) != nullptr) {
    return concat("each item's usual level, under the ", loss.name(), " loss");
  }
  std::string text = concat(learner->name(), ", ", loss.name(), " loss");
  if (loss.has_shape()) {
    text +=
        concat(std::setprecision(2), " (tilt ", loss.shape.tilt, ", bend ", loss.shape.bend, ")");
  }
  if (pilot.log_link) text += ", on logs";
  if (basis.codes) text += ", with indicators";
  if (from_pilot) text += ", from a ridge fit";
  return text;
}

}  // namespace pllf
