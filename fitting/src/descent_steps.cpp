#include "pllf/descent_steps.hpp"

#include <cmath>
#include "pllf/random.hpp"

namespace pllf {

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
  const double* start = origin_->predictions.data();
  const double* unit = origin_->unit.data();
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
    mean[t] *= origin_->unit[t] * origin_->unit[t] / static_cast<double>(outputs.cols);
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
    const double chain = factor * origin_->unit[t] / rows;
    for (size_t i = 0; i < outputs.cols; ++i) {
      outputs.row(t)[i] = static_cast<float>(chain * derivatives_[i * targets + t]);
    }
  }
  return sum / rows;
}

double OutputObjective::gradient_factor() {
  const Dataset& data = objective_->data();
  const double unit = std::ranges::max(origin_->unit);
  const auto sample = shuffled_batches(data, 256, 0).front();
  Matrix<float> outputs(data.targets(), sample.rows.empty() ? data.rows() : sample.rows.size());
  descend(block(outputs), sample, 0, 1 / unit);
  double size = 0;
  for (const double g : outputs) size += std::abs(g);
  return (size > 0 ? 1 / size : 1) / unit;
}

}  // namespace pllf
