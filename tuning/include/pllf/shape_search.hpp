#pragma once

#include <span>
#include <vector>

#include "pllf/recipe.hpp"

/// The search for slopes: try a fixed design of shapes, and go to the lowest point of a quadratic
/// fitted to their regrets. Regret is rough and noisy, and the fit averages that out.
namespace pllf {

std::vector<SlopeShape> shape_design();

/// `noise` is the standard error of a difference between two of the regrets. The more there is, the
/// nearer the result stays to the absolute error.
SlopeShape best_shape(std::span<const SlopeShape> tried, std::span<const double> regrets,
                      double noise);

}  // namespace pllf
