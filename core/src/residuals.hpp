#pragma once

#include <span>
#include <vector>

#include "pllf/objective.hpp"

namespace pllf {

/// `Objective::smoothing`, of the residuals over their rows' `scales` if there are any.
std::vector<double> typical_residuals(const Objective& objective,
                                      std::span<const double> predictions,
                                      std::span<const double> scales, const AllReduce& reduce);

}  // namespace pllf
