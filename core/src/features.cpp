#include "pllf/features.hpp"

#include <cmath>

namespace pllf {

Features::Features(Matrix<float> values) : shared_(std::make_shared<Shared>()) {
  int infinite = 0;  // First in a loop that compiles to vector instructions.
  for (const float value : values) infinite |= static_cast<int>(std::isinf(value));
  for (size_t i = 0; infinite != 0 && i < values.size(); ++i) {
    if (!std::isinf(values[i])) continue;
    fail("feature ", i % values.cols(), " of row ", i / values.cols(),
         " is infinite; use NaN for a gap");
  }
  shared_->values = std::move(values);
}

}  // namespace pllf
