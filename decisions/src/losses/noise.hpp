#pragma once

#include <cmath>

#include "pllf/decision_losses.hpp"
#include "pllf/random.hpp"

namespace pllf {

inline Perturbation checked(Perturbation noise) {
  require(noise.sigma > 0 && std::isfinite(noise.sigma) && noise.draws > 0,
          "the perturbation's sigma and draws must be positive");
  return noise;
}

inline double require_positive(double value, const char* what) {
  require(value > 0 && std::isfinite(value), "the ", what, " must be positive, not ", value);
  return value;
}

/// What a normal draw multiplies a cost by, if the noise is of that kind.
inline double factor_of(const Perturbation& noise, double draw) {
  return std::exp(noise.sigma * (draw - noise.sigma / 2));
}

}  // namespace pllf
