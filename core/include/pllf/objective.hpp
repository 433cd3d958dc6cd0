#pragma once

#include <cstdint>

#include <span>
#include <vector>

#include "pllf/dataset.hpp"
#include "pllf/sums.hpp"

namespace pllf {

/// What a learner minimises on one dataset, which must outlive it. Safe to share among threads.
class Objective {
 public:
  struct Request {
    std::span<const double> predictions;     ///< Row-major, for the rows of `decisions`.
    std::span<const size_t> decisions = {};  ///< Empty for all of them.
    std::span<double> gradient = {};         ///< Out, if not empty.
    std::span<double> curvature = {};        ///< Out, if not empty; never negative.
    std::span<const double> smoothing = {};  ///< From `smoothing()`. The curvature needs it.
    std::uint64_t seed = 0;
  };

  Objective(const Objective&) = delete;
  Objective& operator=(const Objective&) = delete;
  virtual ~Objective() = default;

  /// The sum of the losses, with the sample weights scaled to a mean of 1.
  double evaluate(const Request& request) const;

  /// Per target, the typical residual S = (mean sqrt|r|)^2 of predictions for all rows.
  virtual std::vector<double> smoothing(std::span<const double> predictions,
                                        const AllReduce& reduce = {}) const;

  /// How many numbers that gives.
  virtual size_t smoothing_size() const { return data().targets(); }

  /// Per target, the best constant to add to `start`, or to predict if that is empty.
  virtual std::vector<double> constant(std::span<const double> start = {},
                                       const AllReduce& reduce = {}) const;

  /// Whether the loss pins down the predictions' level. One on decisions does not, so its constant
  /// is the labels' mean, or no change to starting predictions, whose level may be off on purpose.
  virtual bool sees_level() const { return true; }

  /// Whether each evaluation solves decision problems, so that small batches pay.
  virtual bool calls_solver() const { return false; }

  const Dataset& data() const { return *data_; }
  /// Per row, with a mean of 1; or empty.
  const std::vector<double>& weights() const { return weights_; }
  double weight(size_t row) const { return weights_.empty() ? 1 : weights_[row]; }
  double decision_weight(size_t decision) const {
    return weight_factor_ * data().decision_weight(decision);
  }

 protected:
  explicit Objective(const Dataset& data, const AllReduce& reduce = {});

  /// `evaluate`, once the request's shapes are checked.
  virtual double compute(const Request& request) const = 0;

 private:
  const Dataset* data_;
  std::vector<double> weights_;
  double weight_factor_ = 1;
};

/// Half the squared error.
class SquaredError final : public Objective {
 public:
  explicit SquaredError(const Dataset& data) : Objective(data) {}
  explicit SquaredError(Dataset&&) = delete;

 private:
  double compute(const Request& request) const override;
};

}  // namespace pllf
