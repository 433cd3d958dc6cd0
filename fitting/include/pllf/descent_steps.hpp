#pragma once

#include <span>
#include <vector>

#include "pllf/dense.hpp"
#include "pllf/learner.hpp"
#include "pllf/standardizer.hpp"

/// What learners that descend a gradient share. A learner of your own may use it, but need not.
namespace pllf {

/// Some decisions and their rows. Both are empty for the whole dataset.
struct MiniBatch {
  std::vector<size_t> decisions;
  std::vector<size_t> rows;
};

/// The decisions in a random order, `size` or a little fewer at a time. Size 0 is one whole batch.
std::vector<MiniBatch> shuffled_batches(const Dataset& data, size_t size, std::uint64_t seed);

template <class T>
dense::Block<T> block(Matrix<T>& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols()};
}
template <class T>
dense::Block<const T> block(const Matrix<T>& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols()};
}

/// An objective as a function of a model's outputs, which are [targets, rows of the batch]:
/// prediction = origin + unit * output. One for each fit, since it keeps buffers.
class OutputObjective {
 public:
  using Outputs = dense::Block<const float>;

  OutputObjective(const Objective& objective, const StartingPoint& origin)
      : objective_(&objective), origin_(&origin) {}

  /// Sets the smoothing from these outputs for all rows. Until then there is none.
  void smooth_at(Outputs outputs);

  /// Per target, the mean curvature in the outputs. Needs the smoothing.
  std::vector<double> curvature(Outputs outputs, const MiniBatch& batch);

  /// The mean loss per row. Replaces the outputs with its gradient, times `factor`.
  double descend(dense::Block<float> outputs, const MiniBatch& batch, std::uint64_t seed,
                 double factor = 1);

  /// The `factor` that brings the first gradient to a size of about 1, so that Adam's epsilon and a
  /// weight decay mean the same for any slopes and labels.
  double gradient_factor();

 private:
  void predict(Outputs outputs, const MiniBatch& batch);

  const Objective* objective_;
  const StartingPoint* origin_;
  std::vector<double> predictions_, derivatives_, smoothing_;
};

}  // namespace pllf
