#include "pllf/recipe.hpp"

namespace pllf {

std::string Candidate::describe() const {
  std::string text = concat(learner->title(), ", ", loss.describe());
  if (pilot.log_link) text += ", on logs";
  if (basis.stacked) text += ", on the long view";
  if (basis.codes) text += ", with indicators";
  if (from_pilot) text += ", from a ridge fit";
  return text;
}

}  // namespace pllf
