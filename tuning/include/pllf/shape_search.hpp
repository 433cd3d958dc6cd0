#pragma once

#include <span>
#include <vector>

#include "pllf/recipe.hpp"

/// The search for slopes: try a fixed design of shapes, and go to the lowest point of a quadratic
/// fitted to their regrets. Regret is rough and noisy, and the fit averages that out.
namespace pllf {

std::vector<SlopeShape> shape_design();

/// From a series of regrets for each shape of the design, with the decisions' optional weights. The
/// noisier they are, the nearer the result stays to the absolute error.
SlopeShape best_shape(std::span<const std::vector<double>> regrets,
                      std::span<const double> weights = {});

/// A shape that is applied to the errors less this share of their decision's mean.
struct CentredShape {
  SlopeShape shape;
  double centring = 0;
};

struct LowestPoint {
  CentredShape point;
  std::vector<double> shares;  ///< The quadratic's value there, as a mix of the design's regrets.
  double misfit = 0;           ///< How far, typically, those lie from the quadratic.
};

/// The same for `shape_design` followed by any centred shapes, and pulled towards `usual`.
LowestPoint lowest_point(std::span<const CentredShape> design,
                         std::span<const std::vector<double>> regrets,
                         std::span<const double> weights, CentredShape usual);

}  // namespace pllf
