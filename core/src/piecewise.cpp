#include "pllf/piecewise.hpp"

#include <array>
#include <cmath>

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
    Risk low = at(centre - spread);
    Risk high = at(centre + spread);
    for (double step = spread; low.slope > 0; step *= 2) low = at(low.constant - step);
    for (double step = spread; high.slope < 0; step *= 2) high = at(high.constant + step);
    if (!loss_.convex()) {
      constexpr int kSteps = 32;
      std::array<Risk, kSteps + 1> grid{low};
      for (int i = 1; i < kSteps; ++i) {
        grid[i] = at(std::lerp(low.constant, high.constant, 1.0 * i / kSteps));
      }
      grid[kSteps] = high;
      const auto least = std::ranges::min_element(grid, {}, &Risk::value) - grid.begin();
      const auto left =
          std::clamp<std::ptrdiff_t>(least - (grid[least].slope > 0 ? 1 : 0), 0, kSteps - 1);
      low = grid[left];
      high = grid[left + 1];
    }

    // The two ends' tangents meet at the minimum once only one kink lies between them. Where they
    // stop halving the interval, its middle is taken.
    const double precision = 0x1p-46 * std::max(spread, 0x1p-4 * std::abs(centre));
    for (int slow = 0, probes = 0; high.constant - low.constant > 2 * precision && probes < 200;
         ++probes) {
      const double width = high.constant - low.constant;
      const double meet = (high.slope * width - high.value + low.value) / (high.slope - low.slope);
      const bool usable = slow < 3 && meet > -precision && meet < width + precision;
      const Risk probe =
          at(low.constant + (usable ? std::clamp(meet, precision, width - precision) : width / 2));
      if (probe.slope == 0) return probe.constant;
      (probe.slope < 0 ? low : high) = probe;
      slow = !usable || high.constant - low.constant <= width / 2 ? 0 : slow + 1;
    }
    return high.constant;
  }

 private:
  struct Risk {
    double constant, value, slope;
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
    std::array sums{value,
                    target_sums(gradient_.size(), 1, [&](size_t i) { return gradient_[i]; })[0]};
    if (reduce_) {
      for (double& sum : sums) sum *= weight_unit(objective_);
      reduce_(sums);
    }
    return {constant, sums[0], sums[1]};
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
  return typical_residuals<double>({predictions, data().labels, data().targets(),
                                    reduce ? data().weights : weights(), data().scales},
                                   reduce);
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
