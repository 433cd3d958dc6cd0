#include <cmath>

#include "pllf/loss_kinds.hpp"

namespace pllf {

Loss SlopeShape::loss(double spread, double knee) const {
  Loss::Shape shape{.breakpoints = {-4, -2, -1, -0.5, -0.25, 0, 0.25, 0.5, 1, 2, 4}};
  for (const double middle :
       {-6., -3., -1.5, -0.75, -0.375, -0.15, 0.15, 0.375, 0.75, 1.5, 3., 6.}) {
    const double side = std::copysign(1.0, middle);
    const double power = knee > 0 && std::abs(middle) < 1 ? 1 : bend;
    shape.slopes.push_back(side * std::exp(side * tilt) * std::pow(std::abs(middle), power));
  }
  return Loss(std::move(shape)).rescaled(knee > 0 ? knee * spread : spread);
}

}  // namespace pllf
