#include "descent.hpp"

#include <cmath>
#include <deque>
#include <utility>

namespace pllf::linear {
namespace {

double dot(const Weights& a, const Weights& b) { return (a * b).sum(); }

// The last few steps of L-BFGS, and the inverse Hessian that they imply.
class StepHistory {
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

Descent::Descent(const Features& features, const Objective& objective, const StartingPoint& origin)
    : design_(features.derived<Design>()),
      basis_(features.derived<RotatedRows<float>>().values.block()),
      objective_(objective),
      loss_(objective, origin) {}

dense::Block<const float> Descent::basis_of(const MiniBatch& batch) {
  if (batch.rows.empty()) return basis_;
  const auto part = scratch_.resize(basis_.rows, batch.rows.size());
  const Dataset& data = objective_.data();
  for (size_t j = 0; j < part.rows; ++j) {
    float* to = part.row(j);
    if (!data.grouped()) {
      for (const size_t row : batch.rows) *to++ = basis_.row(j)[row];
      continue;
    }
    for (const size_t i : batch.decisions) {
      to = std::copy_n(basis_.row(j) + data.first_row(i), data.row_count(i), to);
    }
  }
  return part;
}

dense::Block<float> Descent::predict(const Weights& weights, dense::Block<const float> basis) {
  floats_ = weights.cast<float>();
  const auto outputs = outputs_.resize(weights.rows(), basis.cols);
  dense::multiply(block_of(floats_), basis, outputs);
  return outputs;
}

void Descent::prepare(double penalty, const Weights& weights) {
  loss_.smooth_at(predict(weights, basis_));
  MiniBatch sample;
  if (objective_.calls_solver()) {
    sample = shuffled_batches(objective_.data(), 128, 0).front();
    predict(weights, basis_of(sample));
  }
  const auto curvature = loss_.curvature(outputs_.block(), sample);
  unit_ = std::ranges::max(curvature);
  ridge_ = hessian_ = weights;
  for (Eigen::Index t = 0; t < weights.rows(); ++t) {
    ridge_.row(t) = penalty * curvature[t] * design_.roughness;
    hessian_.row(t) = curvature[t] + ridge_.row(t);
  }
}

double Descent::evaluate(const Weights& weights, Weights& gradient, const MiniBatch& batch,
                         std::uint64_t seed) {
  const auto basis = basis_of(batch);
  const auto outputs = predict(weights, basis);
  gradient = ridge_ * weights;
  const double value = dot(gradient, weights) / 2 + loss_.descend(outputs, batch, seed, 1 / unit_);
  floats_.setZero();
  dense::add_dots(outputs, basis, block_of(floats_));
  gradient += unit_ * floats_.cast<double>();
  return value;
}

void Descent::quasi_newton(Weights& weights, int iterations, const std::stop_token& stop) {
  StepHistory history;
  Weights gradient;
  Weights trial;
  Weights trial_gradient;
  double value = evaluate(weights, gradient);
  for (int iteration = 0; iteration < iterations && !stop.stop_requested(); ++iteration) {
    const Weights direction = history.solve(gradient, hessian_);
    const double promised = dot(direction, gradient);
    if (promised <= 1e-12 * std::abs(value)) return;

    double trial_value = value;
    bool lower = false;
    for (int cuts = 0; cuts < 10 && !lower; ++cuts) {
      const double length = std::pow(0.3, cuts);
      trial = weights - length * direction;
      trial_value = evaluate(trial, trial_gradient);
      // A gain too small for floats to show is judged by the slope instead.
      lower = promised < 1e-7 * std::abs(value)
                  ? std::abs(dot(direction, trial_gradient)) < 0.9 * promised
                  : trial_value <= value - 1e-4 * length * promised;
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
