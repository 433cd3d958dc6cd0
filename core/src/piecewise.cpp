#include "pllf/piecewise.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "pllf/batch.hpp"
#include "residuals.hpp"

namespace pllf {
namespace {

// One target's total loss as a function of a constant prediction. It uses only sums over rows,
// so that the workers of a cluster all find the same minimum.
class ConstantRisk {
 public:
  ConstantRisk(const PiecewiseLoss& objective, size_t target, std::span<const double> start,
               const AllReduce& reduce)
      : objective_(objective), loss_(objective.loss(target)), reduce_(reduce) {
    const Dataset& data = objective.data();
    for (size_t i = target; i < data.labels.size(); i += data.targets()) {
      residuals_.push_back(data.labels[i] - (start.empty() ? 0 : start[i]));
      if (!data.under.empty()) under_.push_back(data.under[i]);
      if (!data.over.empty()) over_.push_back(data.over[i]);
    }
    constant_.resize(residuals_.size());
    gradient_.resize(residuals_.size());
  }

  double minimum(double centre, double spread) {
    double low = centre - spread;
    double high = centre + spread;
    for (double step = spread; at(low).slope > 0; step *= 2) low -= step;
    for (double step = spread; at(high).slope < 0; step *= 2) high += step;
    if (!loss_.convex()) {
      constexpr int kPoints = 32;
      const double step = (high - low) / kPoints;
      std::array<double, kPoints + 1> risks{};
      for (int i = 0; i <= kPoints; ++i) risks[i] = at(low + i * step).value;
      low += step * static_cast<double>(std::ranges::min_element(risks) - risks.begin() - 1);
      high = low + 2 * step;
    }
    for (int halving = 0; halving < 48; ++halving) {
      const double middle = std::midpoint(low, high);
      const double slope = at(middle).slope;
      if (slope == 0) return middle;
      (slope < 0 ? low : high) = middle;
    }
    return high;
  }

 private:
  struct Risk {
    double value, slope;
  };

  Risk at(double constant) {
    std::ranges::fill(constant_, constant);
    const Batch<double> batch{.predictions = constant_,
                              .labels = residuals_,
                              .weights = objective_.weights(),
                              .scales = objective_.data().scales,
                              .under = under_,
                              .over = over_};
    const double value = evaluate(loss_, batch, {.gradient = gradient_});
    std::array sums{value, std::reduce(gradient_.begin(), gradient_.end())};
    if (reduce_) reduce_(sums);
    return {sums[0], sums[1]};
  }

  const PiecewiseLoss& objective_;
  const Loss& loss_;
  const AllReduce& reduce_;
  std::vector<double> residuals_, under_, over_, constant_, gradient_;
};

}  // namespace

PiecewiseLoss::PiecewiseLoss(const Dataset& data, std::vector<Loss> losses, const AllReduce& reduce)
    : Objective(data, reduce), losses_(std::move(losses)) {
  require(losses_.size() == 1 || losses_.size() == data.targets(), "there are ", losses_.size(),
          " losses for ", data.targets(), " targets; give one for all or one for each");
}

double PiecewiseLoss::compute(const Request& request) const {
  const auto on = [&](const Dataset& rows, std::span<const double> row_weights) {
    const Batch<double> batch{.predictions = request.predictions,
                              .labels = rows.labels,
                              .targets = rows.targets(),
                              .weights = row_weights,
                              .scales = rows.scales,
                              .under = rows.under,
                              .over = rows.over,
                              .smoothing = request.smoothing};
    return pllf::evaluate(losses_, batch,
                          {.gradient = request.gradient, .hessian = request.curvature});
  };
  if (request.decisions.empty()) return on(data(), weights());

  std::vector<double> row_weights;
  if (!weights().empty()) {
    for (const size_t row : data().rows_of(request.decisions)) row_weights.push_back(weight(row));
  }
  return on(data().select_labels(request.decisions), row_weights);
}

std::vector<double> PiecewiseLoss::smoothing(std::span<const double> predictions,
                                             const AllReduce& reduce) const {
  return typical_residuals<double>({predictions, data().labels, data().targets(), weights(), data().scales}, reduce);
}

std::vector<double> PiecewiseLoss::constant(std::span<const double> start,
                                            const AllReduce& reduce) const {
  auto best = Objective::constant(start, reduce);
  std::vector<double> centred(data().labels.size());
  for (size_t i = 0; i < centred.size(); ++i) {
    centred[i] = best[i % best.size()] + (start.empty() ? 0 : start[i]);
  }
  const auto spread = Objective::smoothing(centred, reduce);
  for (size_t t = 0; t < best.size(); ++t) {
    best[t] = ConstantRisk(*this, t, start, reduce).minimum(best[t], 4 * spread[t]);
  }
  return best;
}

}  // namespace pllf
