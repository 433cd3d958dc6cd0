#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

#include "pllf/loss.hpp"
#include "pllf/objective.hpp"
#include "pllf/random.hpp"

namespace pllf::test {

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Matches a function that throws an `Error` with this text in its message.
inline auto Refuses(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

inline auto Near(std::span<const double> expected, double tolerance) {
  return testing::Pointwise(testing::DoubleNear(tolerance),
                            std::vector(expected.begin(), expected.end()));
}

/// With 1 to 13 breakpoints, of a size that suits standard normal residuals.
inline Loss random_loss(Random& random, bool convex = false) {
  Loss::Shape shape{.breakpoints = {0},
                    .slopes = {-random.uniform(0.1, 2), random.uniform(0.1, 2)}};
  auto& [t, k] = shape;
  for (size_t more = random.below(13); more > 0; --more) {
    const double factor = convex ? random.uniform(1, 2) : random.uniform(0.4, 2);
    if (random.below(2) == 0) {
      t.push_back(t.back() + random.uniform(0.1, 1));
      k.push_back(k.back() * factor);
    } else {
      t.insert(t.begin(), t.front() - random.uniform(0.1, 1));
      k.insert(k.begin(), k.front() * factor);
    }
  }
  return Loss(shape);
}

template <class T = double>
Matrix<T> normal_matrix(Random& random, size_t rows, size_t cols) {
  Matrix<T> matrix(rows, cols);
  for (T& value : matrix) value = static_cast<T>(random.normal());
  return matrix;
}

inline std::vector<double> uniform_vector(Random& random, size_t size, double low, double high) {
  std::vector<double> values(size);
  for (double& value : values) value = random.uniform(low, high);
  return values;
}

/// Each target is its own linear function of normal features, plus normal noise.
inline Dataset linear_data(Random& random, size_t rows, size_t features, size_t targets,
                           double noise = 1) {
  const auto x = normal_matrix<float>(random, rows, features);
  const auto weights = normal_matrix(random, targets, features);
  auto labels = normal_matrix(random, rows, targets);
  for (size_t i = 0; i < rows; ++i) {
    for (size_t t = 0; t < targets; ++t) {
      labels(i, t) *= noise;
      for (size_t j = 0; j < features; ++j) labels(i, t) += weights(t, j) * x(i, j);
    }
  }
  return {.features = x, .labels = labels};
}

/// Gives the data sample weights, row scales, under and over costs, and some missing labels.
inline void vary_rows(Dataset& data, Random& random) {
  data.weights = uniform_vector(random, data.rows(), 0, 3);
  data.scales = uniform_vector(random, data.rows(), 0.5, 2);
  data.under = {data.rows(), data.targets(), uniform_vector(random, data.labels.size(), 0.2, 3)};
  data.over = {data.rows(), data.targets(), uniform_vector(random, data.labels.size(), 0.2, 3)};
  for (double& label : data.labels) label = random.uniform() < 0.1 ? kNaN : label;
}

inline double rms_difference(const Matrix<double>& a, const Matrix<double>& b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += std::pow(a[i] - b[i], 2);
  return std::sqrt(sum / static_cast<double>(a.size()));
}

inline Matrix<double> times(Matrix<double> values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

inline void expect_finite_differences(const Objective& objective, Matrix<double> at,
                                      std::span<const double> smoothing = {}) {
  constexpr double kStep = 1e-6;
  std::vector<double> gradient(at.size());
  objective.evaluate({.predictions = at, .gradient = gradient, .smoothing = smoothing, .seed = 3});
  for (size_t i = 0; i < at.size(); ++i) {
    const auto value = [&](double step) {
      at[i] += step;
      return objective.evaluate({.predictions = at, .smoothing = smoothing, .seed = 3});
    };
    const double above = value(kStep);
    const double below = value(-2 * kStep);
    at[i] += kStep;
    ASSERT_NEAR(gradient[i], (above - below) / (2 * kStep), 1e-4 * (1 + std::abs(gradient[i])))
        << "element " << i;
  }
}

/// A folder that removes itself.
class Scratch {
 public:
  Scratch() {
    auto pattern = (std::filesystem::temp_directory_path() / "pllf-test-XXXXXX").string();
    path_ = mkdtemp(pattern.data());
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(path_); }

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  std::filesystem::path write(const std::string& name, const std::string& content) const {
    std::ofstream(path_ / name) << content;
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace pllf::test
