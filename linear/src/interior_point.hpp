#pragma once

#include <stop_token>

#include "design.hpp"
#include "pllf/piecewise.hpp"

namespace pllf::linear {

/// Moves one target's weights to the minimum of its convex loss's mean plus `ridge`'s penalty.
void minimise_exactly(const Features& features, const PiecewiseLoss& objective,
                      const StartingPoint& origin, const Weights& ridge, size_t target,
                      Weights& weights, const std::stop_token& stop);

}  // namespace pllf::linear
