#pragma once

#include <span>
#include <vector>

#include "pllf/dense.hpp"
#include "pllf/learner.hpp"

/// What the built-in learners share. A learner of your own may use it, but need not.
namespace pllf {

/// Where a fit begins. Learners work in these units, so that the labels' own do not matter.
struct Baseline {
  /// Throws `Error` unless the features, labels and starting predictions belong together.
  Baseline(const Features& features, const Objective& objective, const FitOptions& options);

  std::vector<double> constant;  ///< Per target: the best constant under the objective.
  Matrix<double> predictions;    ///< The starting predictions plus that constant.
  std::vector<double> unit;      ///< Per target: the mean absolute residual of those, above 0.
};

/// Whether `step` of `steps`, counted from 1, is a checkpoint: 1, 2, 4, 8, ..., and the last.
bool is_checkpoint(int step, int steps);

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
/// prediction = baseline + unit * output. One for each fit, since it keeps buffers.
class OutputObjective {
 public:
  using Outputs = dense::Block<const float>;

  OutputObjective(const Objective& objective, const Baseline& baseline)
      : objective_(&objective), baseline_(&baseline) {}

  /// Sets the smoothing from these outputs for all rows. Until then there is none.
  void smooth_at(Outputs outputs);

  /// Per target, the mean curvature in the outputs. Needs the smoothing.
  std::vector<double> curvature(Outputs outputs, const MiniBatch& batch);

  /// The mean loss per row. Replaces the outputs with its gradient, times `factor`.
  double descend(dense::Block<float> outputs, const MiniBatch& batch, std::uint64_t seed,
                 double factor = 1);

 private:
  void predict(Outputs outputs, const MiniBatch& batch);

  const Objective* objective_;
  const Baseline* baseline_;
  std::vector<double> predictions_, derivatives_, smoothing_;
};

}  // namespace pllf
