#include "synthetic.hpp"

#include <unistd.h>

#include <cmath>
#include <utility>

#include "pllf/files.hpp"

namespace pllf::experiments {

Sample LinearWorld::draw(size_t rows, Random& random) const {
  Matrix<float> x(rows, weights.cols());
  for (float& value : x) value = static_cast<float>(random.normal());
  Matrix<double> mean(rows, weights.rows());
  Matrix<double> labels = mean;
  for (size_t i = 0; i < rows; ++i) {
    for (size_t t = 0; t < weights.rows(); ++t) {
      mean(i, t) = level;
      for (size_t j = 0; j < weights.cols(); ++j) mean(i, t) += weights(t, j) * x(i, j);
      labels(i, t) = mean(i, t) + noise(random);
    }
  }
  return {{.features = x, .labels = labels}, mean};
}

std::vector<PaperSetting> PaperSetting::all() {
  std::vector<PaperSetting> settings;
  for (const double noise : {0.5, 1.0, 2.0}) {
    for (size_t features = 1; features <= 5; ++features) {
      for (const double share : {0.6, 0.8, 1.0}) settings.push_back({features, noise, share});
    }
  }
  return settings;
}

LinearWorld PaperSetting::world(Random& random) const {
  const auto informative =
      std::max(1L, std::lround(informative_share * static_cast<double>(features)));
  Matrix<double> weights(1, features);
  double variance = 0;
  for (double& weight : weights.row(0).first(informative)) {
    weight = random.uniform(0, 100);
    variance += weight * weight;
  }
  const double deviation = noise_ratio * std::sqrt(variance);
  return {weights, 0, [deviation](Random& source) { return deviation * source.normal(); }};
}

LinearWorld random_world(size_t features, size_t targets, Random& random,
                         std::function<double(Random&)> noise) {
  Matrix<double> weights(targets, features);
  for (double& weight : weights) weight = random.normal() / std::sqrt(features);
  return {weights, 0, std::move(noise)};
}

std::unique_ptr<LinearProgram> program_from_text(const std::string& text,
                                                 const std::vector<std::string>& items,
                                                 bool highs_only) {
  auto file = (std::filesystem::temp_directory_path() / "pllf-XXXXXX.lp").string();
  const int descriptor = mkstemps(file.data(), 3);
  require(descriptor >= 0 && close(descriptor) == 0, "cannot create ", file);
  write_file(file, text);
  auto program =
      std::make_unique<LinearProgram>(LinearProgram::Options{file, items, {}, highs_only});
  std::filesystem::remove(file);
  return program;
}

}  // namespace pllf::experiments
