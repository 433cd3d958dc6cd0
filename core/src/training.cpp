#include "pllf/training.hpp"

#include <bit>
#include <cmath>

#include "pllf/random.hpp"

namespace pllf {

Baseline::Baseline(const Features& features, const Objective& objective,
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

std::vector<MiniBatch> shuffled_batches(const Dataset& data, size_t size, std::uint64_t seed) {
  const size_t total = data.decisions();
  if (size == 0 || size >= total) return {MiniBatch{}};
  const auto order = Random(seed).permutation(total);
  std::vector<MiniBatch> batches((total + size - 1) / size);
  for (size_t b = 0; b < batches.size(); ++b) {
    batches[b].decisions.assign(order.data() + b * total / batches.size(),
                                order.data() + (b + 1) * total / batches.size());
    batches[b].rows = data.rows_of(batches[b].decisions);
  }
  return batches;
}

void OutputObjective::predict(Outputs outputs, const MiniBatch& batch) {
  const size_t targets = outputs.rows;
  predictions_.resize(targets * outputs.cols);
  derivatives_.resize(targets * outputs.cols);
  const double* start = baseline_->predictions.data();
  const double* unit = baseline_->unit.data();
  double* to = predictions_.data();
  if (targets == 1 && batch.rows.empty()) {  // Apart, so that it compiles to vector instructions.
    for (size_t i = 0; i < outputs.cols; ++i) to[i] = start[i] + unit[0] * outputs.data[i];
    return;
  }
  for (size_t i = 0; i < outputs.cols; ++i, to += targets) {
    const double* own = start + targets * (batch.rows.empty() ? i : batch.rows[i]);
    for (size_t t = 0; t < targets; ++t) to[t] = own[t] + unit[t] * outputs.row(t)[i];
  }
}

void OutputObjective::smooth_at(Outputs outputs) {
  predict(outputs, {});
  smoothing_ = objective_->smoothing(predictions_);
}

std::vector<double> OutputObjective::curvature(Outputs outputs, const MiniBatch& batch) {
  predict(outputs, batch);
  objective_->evaluate({.predictions = predictions_,
                        .decisions = batch.decisions,
                        .curvature = derivatives_,
                        .smoothing = smoothing_});
  std::vector<double> mean(outputs.rows);
  for (size_t t = 0; t < mean.size(); ++t) {
    for (size_t i = t; i < derivatives_.size(); i += mean.size()) mean[t] += derivatives_[i];
    mean[t] *= baseline_->unit[t] * baseline_->unit[t] / static_cast<double>(outputs.cols);
    if (mean[t] == 0) mean[t] = 1;  // Nothing depends on this target, so any value will do.
  }
  return mean;
}

double OutputObjective::descend(dense::Block<float> outputs, const MiniBatch& batch,
                                std::uint64_t seed, double factor) {
  predict(outputs, batch);
  const double sum = objective_->evaluate({.predictions = predictions_,
                                           .decisions = batch.decisions,
                                           .gradient = derivatives_,
                                           .smoothing = smoothing_,
                                           .seed = seed});
  const size_t targets = outputs.rows;
  const auto rows = static_cast<double>(outputs.cols);
  for (size_t t = 0; t < targets; ++t) {
    const double chain = factor * baseline_->unit[t] / rows;
    for (size_t i = 0; i < outputs.cols; ++i) {
      outputs.row(t)[i] = static_cast<float>(chain * derivatives_[i * targets + t]);
    }
  }
  return sum / rows;
}

}  // namespace pllf
