#pragma once

#include <functional>
#include <vector>

#include "pllf/dataset.hpp"
#include "pllf/linear_program.hpp"
#include "pllf/random.hpp"

namespace pllf::experiments {

/// Rows, and their labels' true conditional means.
struct Sample {
  Dataset data;
  Matrix<double> mean;
};

/// Labels that are linear in standard normal features, plus noise.
struct LinearWorld {
  Sample draw(size_t rows, Random& random) const;

  Matrix<double> weights;  ///< [targets, features]
  double level = 0;
  std::function<double(Random&)> noise;
};

/// One of the 45 settings of Hong and others (2025). The label is the cost difference of two
/// routes.
struct PaperSetting {
  static std::vector<PaperSetting> all();
  /// As scikit-learn's `make_regression` draws one.
  LinearWorld world(Random& random) const;

  size_t features;
  double noise_ratio, informative_share;
};

/// With normal weights of deviation 1 / sqrt(features), so that each signal has a variance near 1.
LinearWorld random_world(size_t features, size_t targets, Random& random,
                         std::function<double(Random&)> noise);

/// From text in the .lp format.
std::unique_ptr<LinearProgram> program_from_text(const std::string& text,
                                                 const std::vector<std::string>& items,
                                                 bool highs_only = false);

}  // namespace pllf::experiments
