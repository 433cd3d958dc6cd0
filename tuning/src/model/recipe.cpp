#include "pllf/recipe.hpp"

#include <iomanip>

namespace pllf {

std::string Candidate::describe() const {
  std::string text = concat(learner->title(), ", ", loss.name(), " loss");
  if (loss.traits().has_shape) {
    text +=
        concat(std::setprecision(2), " (tilt ", loss.shape.tilt, ", bend ", loss.shape.bend, ")");
  }
  if (pilot.log_link) text += ", on logs";
  if (basis.stacked) text += ", on the long view";
  if (basis.codes) text += ", with indicators";
  if (from_pilot) text += ", from a ridge fit";
  return text;
}

}  // namespace pllf
