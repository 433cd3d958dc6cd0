#include "pllf/boosting.hpp"

#include <array>

#include "pllf/piecewise.hpp"
#include "residuals.hpp"

namespace pllf {
namespace {

template <class T>
void normalise(std::span<const T> gradient, std::span<const T> curvature, size_t targets,
               std::span<const double> unit, const TreeDerivatives& out, const AllReduce& reduce) {
  const size_t size = gradient.size();
  require(out.gradient.size() == size && out.hessian.size() == size, "there is room for ",
          out.gradient.size(), " derivatives, but ", size, " are needed");
  auto sums = target_sums(size, targets, [&](size_t i) { return curvature[i]; });
  const auto counts =
      target_sums(size, targets, [&](size_t i) { return curvature[i] > 0 ? T{1} : T{0}; });
  sums.insert(sums.end(), counts.begin(), counts.end());
  if (reduce) reduce(sums);

  // Factors for several rows side by side, so that the loop compiles to vector instructions.
  std::vector<T> per_curvature(targets * (1 + 64 / targets));
  std::vector<T> per_gradient(per_curvature.size());
  for (size_t j = 0; j < per_curvature.size(); ++j) {
    const size_t t = j % targets;
    const double factor = sums[t] > 0 ? sums[targets + t] / sums[t] : 1;
    per_curvature[j] = static_cast<T>(factor);
    per_gradient[j] = static_cast<T>(unit.empty() ? factor : factor / unit[t]);
  }
  for (size_t first = 0; first < size; first += per_curvature.size()) {
    const size_t count = std::min(per_curvature.size(), size - first);
    for (size_t j = 0, i = first; j < count; ++j, ++i) {
      out.gradient[i] = static_cast<float>(gradient[i] * per_gradient[j]);
    }
    for (size_t j = 0, i = first; j < count; ++j, ++i) {
      out.hessian[i] = static_cast<float>(curvature[i] * per_curvature[j]);
    }
  }
}

// Smoothing gives a lopsided loss a slope at a residual of 0. This sets the gradient there to 0.
void rest_where_exact(const auto& labels, std::span<const float> predictions,
                      std::span<float> gradient) {
  for (size_t i = 0; i < gradient.size(); ++i) {
    gradient[i] = static_cast<float>(labels[i]) == predictions[i] ? 0 : gradient[i];
  }
}

// A quick pass over what `Dataset::validate` would refuse.
bool plainly_valid(const Batch<float>& batch) {
  constexpr float kMost = std::numeric_limits<float>::max();
  int bad = 0;
  int weighty = batch.weights.empty() ? 1 : 0;
  for (const float label : batch.labels) bad |= static_cast<int>(std::abs(label) > kMost);
  for (const float weight : batch.weights) {
    bad |= static_cast<int>(!(weight >= 0)) | static_cast<int>(weight > kMost);
    weighty |= static_cast<int>(weight > 0);
  }
  return bad == 0 && weighty == 1 &&
         (batch.weights.empty() || batch.weights.size() * batch.targets == batch.labels.size());
}

void validate(const Batch<float>& batch, const AllReduce& reduce) {
  if (batch.targets > 0 && plainly_valid(batch)) return;
  labels_of(batch);
  require(reduce != nullptr, "every sample weight is 0");  // Another worker's may not be.
}

float weight_of(const Batch<float>& batch, size_t row) {
  return batch.weights.empty() ? 1 : batch.weights[row];
}

// The typical residual of one target without its far rows, which would blur the kink for the rest.
// Beside a label that most rows share every other would seem far, so that label is left out.
double near_residual(const Batch<float>& batch) {
  const size_t rows = batch.labels.size();
  const size_t stride = 1 + rows / 16384;  // A sample will do.
  // Boyer and Moore's vote finds that label.
  float common = 0;
  for (size_t i = 0, lead = 0; i < rows; i += stride) {
    if (lead == 0) common = batch.labels[i];
    lead = batch.labels[i] == common ? lead + 1 : lead - std::min<size_t>(lead, 1);
  }
  std::vector<float> roots;
  std::vector<float> weights;
  for (size_t i = 0; i < rows; i += stride) {
    if (batch.labels[i] == common) continue;
    const float scale = batch.scales.empty() ? 1 : batch.scales[i];
    roots.push_back(std::sqrt(std::abs(batch.labels[i] - batch.predictions[i]) / scale));
    weights.push_back(weight_of(batch, i));
  }
  double mean = std::numeric_limits<float>::max() / 2;
  for (int pass = 0; pass < 5; ++pass) {
    const auto most = static_cast<float>(2 * mean);
    mean = label_means<float>(roots, 1, weights,
                              [&](size_t i) { return std::min(roots[i], most); })[0];
  }
  const double plain = typical_residuals(batch, {})[0];
  return mean > 1e-10 ? std::min(plain, mean * mean) : plain;
}

// Rows that share one length of step.
struct Pool {
  double rows = 0, above = 0, weight = 0, gradient = 0, curvature = 0;
  double distance = 0, nearest = std::numeric_limits<double>::infinity();  // Of the residuals.

  void operator+=(const Pool& other) {
    rows += other.rows;
    above += other.above;
    weight += other.weight;
    gradient += other.gradient;
    curvature += other.curvature;
    distance += other.distance;
    nearest = std::min(nearest, other.nearest);
  }

  // Newton's, lengthened for a lopsided loss, whose gradient is small on most rows. Rows that are
  // all well out on its gentle side, and too many for that to be chance, get the absolute error's
  // step.
  double step(const Loss& loss) const {
    const double left = -loss.slopes()[loss.origin()];
    const double right = loss.slopes()[loss.origin() + 1];
    const double gentle = std::min(left, right) / (left + right);
    const bool stranded =
        above == (left < right ? 0 : rows) && rows * gentle > 4 && nearest * rows > distance / 4;
    const double pace =
        stranded ? std::clamp((left + right) / 2 * weight / std::abs(gradient), 1.0, 0.5 / gentle)
                 : std::min(2.0, 0.5 / std::sqrt(gentle * (1 - gentle)));
    return pace * weight / curvature;
  }
};

// Per row, a number that it shares with the rows that moved about as far.
constexpr size_t kPools = 1024;
std::vector<std::uint16_t> pools_of(std::span<const float> moves, size_t rows) {
  std::vector<std::uint16_t> pools(rows);
  float low = 0;
  float high = 0;
  for (const float move : moves) {
    low = std::min(low, move);
    high = std::max(high, move);
  }
  const float per_move = (kPools - 1) / (high - low);
  for (size_t i = 0; i < moves.size(); ++i) {
    const float place = (moves[i] - low) * per_move;
    pools[i] = place < kPools ? static_cast<std::uint16_t>(place) : 0;  // NaN if nothing moved.
  }
  return pools;
}

}  // namespace

size_t count_targets(size_t labels, size_t rows, const AllReduce& reduce) {
  std::array sums{static_cast<double>(labels), static_cast<double>(rows)};
  if (reduce) reduce(sums);
  require(sums[0] > 0, "there are no labels");
  const auto targets = static_cast<size_t>(sums[0] / sums[1]);
  require(labels == rows * targets, "there are ", labels, " labels for ", rows,
          " rows; every row of every worker needs as many");
  return targets;
}

Dataset labels_of(const Batch<float>& batch) {
  require(batch.targets > 0, "there are no targets");
  Dataset data{.labels = {batch.labels.size() / batch.targets,
                          batch.targets,
                          {batch.labels.begin(), batch.labels.end()}},
               .weights = {batch.weights.begin(), batch.weights.end()}};
  data.validate();
  return data;
}

std::vector<double> differentiate(std::span<const Loss> losses, Batch<float> batch,
                                  const TreeDerivatives& out, const AllReduce& reduce) {
  validate(batch, reduce);
  auto smoothing = typical_residuals(batch, reduce);
  batch.smoothing = smoothing;
  evaluate(losses, batch, {.gradient = out.gradient, .hessian = out.hessian});
  rest_where_exact(batch.labels, batch.predictions, out.gradient);
  normalise<float>(out.gradient, out.hessian, batch.targets, {}, out, reduce);
  return smoothing;
}

void differentiate_by_leaf(const Loss& loss, Batch<float> batch, std::span<const float> moves,
                           const TreeDerivatives& out) {
  const size_t rows = batch.labels.size();
  require(batch.targets == 1, "these trees have one target, not ", batch.targets);
  require(out.gradient.size() == rows && out.hessian.size() == rows &&
              (moves.empty() || moves.size() == rows),
          "the derivatives and the moves need one place for each of the ", rows, " rows");
  validate(batch, {});
  const std::array smoothing{near_residual(batch)};
  batch.smoothing = smoothing;
  evaluate(loss, batch, {.gradient = out.gradient, .hessian = out.hessian});
  rest_where_exact(batch.labels, batch.predictions, out.gradient);

  const auto pool = pools_of(moves, rows);
  std::vector<Pool> pools(kPools);
  for (size_t i = 0; i < rows; ++i) {
    if (out.hessian[i] == 0) continue;
    const double distance = std::abs(batch.labels[i] - batch.predictions[i]);
    pools[pool[i]] += {1,
                       batch.labels[i] > batch.predictions[i] ? 1.0 : 0.0,
                       weight_of(batch, i),
                       out.gradient[i],
                       out.hessian[i],
                       distance,
                       distance};
  }
  Pool all;
  for (const Pool& one : pools) all += one;
  require(all.rows > 0, "there is no label to fit: each is missing or has no weight");

  std::vector<double> steps(kPools);
  for (size_t k = 0; k < kPools; ++k) {
    steps[k] = (pools[k].rows < 4 ? all : pools[k]).step(loss);  // So few could all be mistyped.
  }
  // If all rows lie on one side, all may have one gradient, and then no tree would be grown.
  const bool one_sided = all.above == 0 || all.above == all.rows;
  const double per_weight = all.rows / all.weight;
  for (size_t i = 0; i < rows; ++i) {
    if (out.hessian[i] == 0) continue;
    const double weight = weight_of(batch, i);
    const double distance =
        one_sided ? std::min(2.0, all.curvature / all.weight * weight / out.hessian[i]) : 1;
    out.gradient[i] = static_cast<float>(out.gradient[i] * distance * steps[pool[i]] * per_weight);
    out.hessian[i] = static_cast<float>(weight * per_weight);
  }
}

void differentiate_by_leaf(const Objective& objective, std::span<const double> predictions,
                           std::span<const float> moves, std::uint64_t seed,
                           const TreeDerivatives& out) {
  const Dataset& data = objective.data();
  const size_t targets = data.targets();
  const auto* piecewise = dynamic_cast<const PiecewiseLoss*>(&objective);
  if (piecewise == nullptr) {
    ObjectiveDerivatives()(objective, predictions, seed, out);
    for (size_t i = 0; i < out.hessian.size(); ++i) {
      const double weight = std::isnan(data.labels[i]) ? 0 : objective.weight(i / targets);
      out.hessian[i] = static_cast<float>(weight);
    }
    return;
  }
  require(predictions.size() == data.labels.size() && out.gradient.size() == predictions.size() &&
              out.hessian.size() == predictions.size(),
          "there are ", predictions.size(), " predictions for ", data.labels.size(), " labels");
  const std::vector<float> weights(data.weights.begin(), data.weights.end());
  const std::vector<float> scales(data.scales.begin(), data.scales.end());
  std::vector<float> gradient(data.rows());
  std::vector<float> hessian(data.rows());
  for (size_t t = 0; t < targets; ++t) {
    const auto column = [&](const auto& all) {
      std::vector<float> own(all.size() / targets);
      for (size_t i = 0; i < own.size(); ++i) own[i] = static_cast<float>(all[i * targets + t]);
      return own;
    };
    differentiate_by_leaf(piecewise->loss(t),
                          {column(predictions), column(data.labels), 1, weights, scales,
                           column(data.under), column(data.over)},
                          column(moves), {gradient, hessian});
    for (size_t i = 0; i < gradient.size(); ++i) {
      out.gradient[i * targets + t] = gradient[i];
      out.hessian[i * targets + t] = hessian[i];
    }
  }
}

void count_far_rows(std::span<float> hessian, size_t targets, std::span<const float> weights,
                    const AllReduce& reduce) {
  constexpr float kFar = 0.1F;
  constexpr double kTogether = 2;
  const auto lift = [&](auto weight) {
    auto far = target_sums(hessian.size(), targets, [&](size_t i) {
      const float own = weight(i);
      return hessian[i] > 0 && hessian[i] < kFar * own ? own : 0;
    });
    if (reduce) reduce(far);
    for (size_t t = 0; t < targets; ++t) {
      if (far[t] == 0) continue;
      const float least = std::min(kFar, static_cast<float>(kTogether / far[t]));
      for (size_t i = t; i < hessian.size(); i += targets) {
        hessian[i] = std::max(hessian[i], hessian[i] > 0 ? least * weight(i) : 0);
      }
    }
  };
  std::array sums{
      target_sums(weights.size(), 1, [&](size_t i) { return weights[i]; })[0],
      target_sums(weights.size(), 1, [&](size_t i) { return weights[i] > 0 ? 1.0F : 0; })[0]};
  if (reduce) reduce(sums);
  if (weights.empty() || sums[0] == 0) return lift([](size_t) { return 1.0F; });
  const auto per_weight = static_cast<float>(sums[1] / sums[0]);
  if (targets == 1) return lift([&](size_t i) { return per_weight * weights[i]; });
  lift([&](size_t i) { return per_weight * weights[i / targets]; });
}

std::vector<double> ObjectiveDerivatives::operator()(const Objective& objective,
                                                     std::span<const double> predictions,
                                                     std::uint64_t seed, const TreeDerivatives& out,
                                                     std::span<const double> unit,
                                                     const AllReduce& reduce) {
  auto smoothing = objective.smoothing(predictions, reduce);
  gradient_.resize(predictions.size());
  curvature_.resize(predictions.size());
  objective.evaluate({.predictions = predictions,
                      .gradient = gradient_,
                      .curvature = curvature_,
                      .smoothing = smoothing,
                      .seed = seed});
  if (reduce) {
    const double factor = weight_unit(objective);
    for (double& gradient : gradient_) gradient *= factor;
    for (double& curvature : curvature_) curvature *= factor;
  }
  normalise<double>(gradient_, curvature_, objective.data().targets(), unit, out, reduce);
  return smoothing;
}

std::vector<double> differentiate(const Objective& objective, std::span<const float> predictions,
                                  std::uint64_t seed, const TreeDerivatives& out,
                                  const AllReduce& reduce) {
  const Dataset& data = objective.data();
  const std::vector<double> values(predictions.begin(), predictions.end());
  auto smoothing = ObjectiveDerivatives()(objective, values, seed, out, {}, reduce);
  if (dynamic_cast<const PiecewiseLoss*>(&objective) != nullptr) {
    rest_where_exact(data.labels, predictions, out.gradient);
  }
  count_far_rows(out.hessian, data.targets(),
                 std::vector<float>(data.weights.begin(), data.weights.end()), reduce);
  return smoothing;
}

double mean_loss(const Objective& objective, std::span<const double> predictions,
                 const AllReduce& reduce) {
  std::array sums{objective.evaluate({.predictions = predictions}), 0.0};
  const auto& labels = objective.data().labels;
  for (size_t row = 0; row < labels.rows(); ++row) {
    for (const double y : labels.row(row)) sums[1] += std::isnan(y) ? 0 : objective.weight(row);
  }
  if (reduce) {
    for (double& sum : sums) sum *= weight_unit(objective);
    reduce(sums);
  }
  return sums[0] / sums[1];
}

}  // namespace pllf
