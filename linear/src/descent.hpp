#pragma once

#include <stop_token>

#include "design.hpp"
#include "pllf/random.hpp"

namespace pllf::linear {

/// The mean loss plus a ridge penalty as a function of the weights, and two ways down it.
class Descent {
 public:
  Descent(const Features& features, const Objective& objective, const StartingPoint& origin);

  /// Sets the penalty, and takes the smoothing and the curvature from the fit of these weights.
  void prepare(double penalty, const Weights& weights);
  /// The second derivatives of the penalty.
  const Weights& ridge() const { return ridge_; }

  /// L-BFGS, with the curvature as its first guess at the Hessian.
  void quasi_newton(Weights& weights, int iterations, const std::stop_token& stop);

  /// One pass of preconditioned stochastic steps, whose running mean is kept in `average`.
  void epoch(Weights& weights, Weights& average, const LinearOptions& options, Random& random);

 private:
  dense::Block<const float> basis_of(const MiniBatch& batch);
  dense::Block<float> predict(const Weights& weights, dense::Block<const float> basis);
  double evaluate(const Weights& weights, Weights& gradient, const MiniBatch& batch = {},
                  std::uint64_t seed = 0);

  const Design& design_;
  dense::Block<const float> basis_;
  const Objective& objective_;
  // The gradient is carried in floats, in units of the loss's curvature.
  double unit_ = 1;
  OutputObjective loss_;
  Weights ridge_, hessian_;
  Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> floats_;
  dense::Panel<float> outputs_, scratch_;
  double steps_ = 0;
};

}  // namespace pllf::linear
