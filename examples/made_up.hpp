#pragma once

#include <pllf/dataset.hpp>
#include <pllf/random.hpp>

/// The times of three routes. Each follows its own traffic, and all share a large delay.
inline pllf::Dataset made_up_trips(std::size_t rows, std::uint64_t seed) {
  pllf::Random random(seed);
  pllf::Matrix<float> traffic(rows, 3);
  pllf::Matrix<double> times(rows, 3);
  for (std::size_t i = 0; i < rows; ++i) {
    const double delay = 6 * random.normal();
    for (std::size_t route = 0; route < 3; ++route) {
      traffic(i, route) = static_cast<float>(random.normal());
      times(i, route) = 40 + traffic(i, route) + delay + 0.3 * random.normal();
    }
  }
  return {.features = traffic, .labels = times};
}
