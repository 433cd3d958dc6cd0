#pragma once

#include <memory>
#include <string>

#include "pllf/learner.hpp"

namespace pllf::experiments {

/// The paper's "mlp" or "xgboost", trained as a user would: by LibTorch's autograd under
/// `PLLFLoss`, or through `xgb::Objective` on plain handles. They take piecewise losses and squared
/// error.
std::shared_ptr<const Learner> through_adapter(const std::string& model);

}  // namespace pllf::experiments
