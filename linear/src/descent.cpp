#include "descent.hpp"

#include <cmath>
#include <deque>
#include <utility>

namespace pllf::linear {
namespace {

double dot(const Weights& a, const Weights& b) { return (a * b).sum(); }

// The last few steps of L-BFGS, and the inverse Hessian that they imply.
class History {
 public:
  void add(Weights step, Weights change) {
    const double curvature = dot(step, change);
    if (curvature <= 0) return;  // A concave stretch of the loss says nothing of use.
    if (pairs_.size() == kLength) pairs_.pop_front();
    pairs_.push_back({std::move(step), std::move(change), curvature});
  }

  Weights solve(Weights gradient, const Weights& hessian) {
    for (auto& pair : std::views::reverse(pairs_)) {
      pair.share = dot(pair.step, gradient) / pair.curvature;
      gradient -= pair.share * pair.change;
    }
    gradient /= hessian;
    if (!pairs_.empty()) {
      gradient *= pairs_.back().curvature / (pairs_.back().change.square() / hessian).sum();
    }
    for (const auto& pair : pairs_) {
      gradient += (pair.share - dot(pair.change, gradient) / pair.curvature) * pair.step;
    }
    return gradient;
  }

 private:
  static constexpr size_t kLength = 8;
  struct Pair {
    Weights step, change;
    double curvature;
    double share = 0;
  };
  std::deque<Pair> pairs_;
};

}  // namespace

Descent::Descent(const Design& design, const Objective& objective, const Baseline& baseline)
    : design_(design), objective_(objective), baseline_(baseline), loss_(objective, baseline) {}

Weights Descent::least_squares(double penalty) const {
  const auto& labels = objective_.data().labels;
  Matrix<double> residuals(labels.cols(), labels.rows());
  for (size_t t = 0; t < labels.cols(); ++t) {
    for (size_t i = 0; i < labels.rows(); ++i) {
      const double r = (labels(i, t) - baseline_.predictions(i, t)) / baseline_.unit[t];
      // Clipped, so that a wild label cannot throw the start of a robust loss.
      residuals(t, i) = std::isnan(r) || objective_.weight(i) == 0 ? 0 : std::clamp(r, -8.0, 8.0);
    }
  }
  Weights weights = Weights::Zero(Eigen::Index(labels.cols()), design_.roughness.size());
  dense::add_dots(block(std::as_const(residuals)), block(design_.basis), block_of(weights));
  return weights.rowwise() /
         (static_cast<double>(labels.rows()) * (1 + penalty * design_.roughness));
}

void Descent::predict(const Weights& weights, const Matrix<double>& basis) {
  if (outputs_.cols() != basis.cols()) {
    outputs_ = {static_cast<size_t>(weights.rows()), basis.cols()};
  }
  dense::multiply(block_of(weights), block(basis), block(outputs_));
}

void Descent::prepare(double penalty, const Weights& weights) {
  predict(weights, design_.basis);
  loss_.smooth_at(outputs_);
  MiniBatch sample;
  if (objective_.calls_solver()) {
    sample = shuffled_batches(objective_.data(), 128, 0).front();
    predict(weights, batch_columns(design_.basis, sample, scratch_));
  }
  const auto curvature = loss_.curvature(outputs_, sample);
  ridge_ = hessian_ = weights;
  for (Eigen::Index t = 0; t < weights.rows(); ++t) {
    ridge_.row(t) = penalty * curvature[t] * design_.roughness;
    hessian_.row(t) = curvature[t] + ridge_.row(t);
  }
}

double Descent::evaluate(const Weights& weights, Weights& gradient, const MiniBatch& batch,
                         std::uint64_t seed) {
  const auto& basis = batch_columns(design_.basis, batch, scratch_);
  predict(weights, basis);
  gradient = ridge_ * weights;
  const double value = dot(gradient, weights) / 2 + loss_.descend(outputs_, batch, seed);
  dense::add_dots(block(std::as_const(outputs_)), block(basis), block_of(gradient));
  return value;
}

void Descent::quasi_newton(Weights& weights, int iterations, const std::stop_token& stop) {
  History history;
  Weights gradient;
  Weights trial;
  Weights trial_gradient;
  double value = evaluate(weights, gradient);
  for (int iteration = 0; iteration < iterations && !stop.stop_requested(); ++iteration) {
    const Weights direction = history.solve(gradient, hessian_);
    const double promised = dot(direction, gradient);
    if (promised <= 1e-14 * std::abs(value)) return;

    double trial_value = value;
    bool lower = false;
    for (int cuts = 0; cuts < 10 && !lower; ++cuts) {
      const double length = std::pow(0.3, cuts);
      trial = weights - length * direction;
      trial_value = evaluate(trial, trial_gradient);
      lower = trial_value <= value - 1e-4 * length * promised;
    }
    if (!lower) return;

    history.add(trial - weights, trial_gradient - gradient);
    weights.swap(trial);
    gradient.swap(trial_gradient);
    value = trial_value;
  }
}

void Descent::epoch(Weights& weights, Weights& average, const LinearOptions& options,
                    Random& random) {
  const auto batches = shuffled_batches(objective_.data(), options.batch, random.bits());
  // A batch of b decisions sees a curvature of up to 1 + k / b in k directions.
  const double size =
      static_cast<double>(objective_.data().decisions()) / static_cast<double>(batches.size());
  const double safe = size / (size + static_cast<double>(weights.cols()));
  Weights gradient;
  for (const auto& batch : batches) {
    evaluate(weights, gradient, batch, random.bits());
    weights -= options.rate * safe / std::sqrt(1 + steps_ / 8) * gradient / hessian_;
    // Shamir and Zhang's polynomial-decay average, which forgets the first iterates.
    average += 2 / (++steps_ + 1) * (weights - average);
  }
}

}  // namespace pllf::linear
