#include "pllf/learner.hpp"

#include <bit>
#include <cmath>

namespace pllf {

std::filesystem::path Model::save(const std::filesystem::path& stem) const {
  fail("cannot save ", stem, ": this kind of model does not define save()");
}

std::unique_ptr<Model> Learner::load(const std::filesystem::path& file) const {
  fail("cannot load ", file, ": the ", name(), " learner does not define load()");
}

StartingPoint::StartingPoint(const Features& features, const Objective& objective,
                             const FitOptions& options) {
  const auto& labels = objective.data().labels;
  require(features.rows() == labels.rows(), "there are ", features.rows(), " rows of features but ",
          labels.rows(), " of labels");
  require(options.start.empty() || options.start.size() == labels.size(), "there are ",
          options.start.size(), " starting predictions for ", labels.size(), " labels");
  require(std::ranges::all_of(options.start, [](double p) { return std::isfinite(p); }),
          "the starting predictions must be finite");

  constant = objective.constant(options.start);
  predictions = {labels.rows(), labels.cols()};
  for (size_t row = 0; row < labels.rows(); ++row) {
    std::ranges::copy(constant, predictions.row(row).begin());
  }
  for (size_t i = 0; i < options.start.size(); ++i) predictions[i] += options.start[i];

  // The mean absolute residual, which unlike the smoothing scale keeps its size when most labels
  // equal the constant.
  unit.resize(labels.cols());
  for (size_t t = 0; t < labels.cols(); ++t) {
    double sum = 0;
    double count = 0;
    for (size_t row = 0; row < labels.rows(); ++row) {
      if (std::isnan(labels(row, t))) continue;
      sum += objective.weight(row) * std::abs(labels(row, t) - predictions(row, t));
      count += objective.weight(row);
    }
    require(count > 0, "target ", t,
            " (counting from 0) has no label to fit: in the rows given, each is missing or has no "
            "weight");
    unit[t] = std::max(sum / count, 1e-30);
  }
}

bool is_checkpoint(int step, int steps) {
  return step == steps || std::has_single_bit(static_cast<unsigned>(step));
}

size_t end_of_stage(size_t stage, size_t stages, size_t steps) {
  return std::max(stage + 1, steps >> (stages - 1 - stage));
}

}  // namespace pllf
