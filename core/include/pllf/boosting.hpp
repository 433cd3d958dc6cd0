#pragma once

#include <span>
#include <vector>

#include "pllf/batch.hpp"
#include "pllf/objective.hpp"

/// One round's derivatives, in the form that boosted trees' parameters assume: per target, the
/// Hessian has a mean of 1. The size of the slopes or weights then changes nothing.
namespace pllf {

/// Where they go, row-major [rows, targets].
struct TreeDerivatives {
  std::span<float> gradient, hessian;
};

/// Under piecewise losses, straight from a framework's floats. Returns the typical residuals.
std::vector<double> differentiate(std::span<const Loss> losses, Batch<float> batch,
                                  const TreeDerivatives& out, const AllReduce& reduce = {});

/// The same for one target and for trees that count rows by their Hessians, as LightGBM's do. The
/// Hessian is each row's weight, and the curvature goes into the gradient instead, pooled over the
/// rows that the last tree moved alike. `moves` has those changes of the predictions, or is empty.
void differentiate_by_leaf(const Loss& loss, Batch<float> batch, std::span<const float> moves,
                           const TreeDerivatives& out);

/// The same under any objective and for any number of targets. Only a piecewise loss's curvature is
/// pooled by leaf; any other's is pooled over all rows.
void differentiate_by_leaf(const Objective& objective, std::span<const double> predictions,
                           std::span<const float> moves, std::uint64_t seed,
                           const TreeDerivatives& out);

/// Rows far from their predictions have a tiny Hessian, so XGBoost's `min_child_weight` of 1 would
/// never give them a leaf. This raises theirs to a sum of 2, or to 0.1 each if that is less.
void count_far_rows(std::span<float> hessian, size_t targets, std::span<const float> weights,
                    const AllReduce& reduce = {});

/// Under any objective. One for each fit, since it keeps buffers.
class ObjectiveDerivatives {
 public:
  /// The trees' leaves come out in multiples of each target's `unit`, if that is given. Returns the
  /// typical residuals.
  std::vector<double> operator()(const Objective& objective, std::span<const double> predictions,
                                 std::uint64_t seed, const TreeDerivatives& out,
                                 std::span<const double> unit = {}, const AllReduce& reduce = {});

 private:
  std::vector<double> gradient_, curvature_;
};

/// The same from a framework's floats, with `count_far_rows`. Returns the typical residuals.
std::vector<double> differentiate(const Objective& objective, std::span<const float> predictions,
                                  std::uint64_t seed, const TreeDerivatives& out,
                                  const AllReduce& reduce = {});

/// The labels in a row, which a worker without rows learns from the others.
size_t count_targets(size_t labels, size_t rows, const AllReduce& reduce);

/// A batch's labels and weights as a dataset. Throws `Error` for one that is not valid.
Dataset labels_of(const Batch<float>& batch);

/// The weighted mean loss per label, as a metric for early stopping.
double mean_loss(const Objective& objective, std::span<const double> predictions,
                 const AllReduce& reduce = {});

}  // namespace pllf
