#pragma once

#include <span>
#include <vector>

#include "validation/held_out.hpp"

namespace pllf {

/// The weights, 0 or more and with a sum of 1, whose average of some predictions has the least
/// squared error, leaving aside what a decision's items share. Each prediction is less the
/// `centres`.
std::vector<double> least_squares_mix(const HeldOut& rows, std::span<const double> centres,
                                      std::span<const std::span<const float>> predictions);

}  // namespace pllf
