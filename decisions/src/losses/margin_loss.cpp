#include "pllf/margin_loss.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "each_decision.hpp"
#include "losses/requested.hpp"
#include "pllf/batch.hpp"
#include "pllf/random.hpp"
#include "pllf/regret.hpp"

namespace pllf {
namespace {

// The error of a prediction as a cost, with 0 for a missing label.
double cost_error(double sign, double label, double prediction) {
  return std::isnan(label) ? 0 : sign * (label - prediction);
}

double along(std::span<const Rivals::Entry> entries, std::span<const double> errors) {
  double sum = 0;
  for (const auto& entry : entries) sum += entry.value * errors[entry.item];
  return sum;
}

struct Drawn {
  std::span<const Rivals::Entry> of(const Rivals::Direction& d) const {
    return {&entries[d.first], d.count};
  }

  std::vector<Rivals::Direction> directions;
  std::vector<Rivals::Entry> entries;
};

void add_difference(std::span<const double> a, std::span<const double> b, Drawn& own) {
  Rivals::Direction added{static_cast<std::uint32_t>(own.entries.size()), 0, 1, 0};
  double sign = 0;
  for (std::uint32_t j = 0; j < a.size(); ++j) {
    const double difference = a[j] - b[j];
    if (std::abs(difference) <= 1e-9 * (std::abs(a[j]) + std::abs(b[j]))) continue;
    if (sign == 0) sign = std::copysign(1.0, difference);
    own.entries.push_back({j, static_cast<float>(sign * difference)});
    added.length += std::abs(own.entries.back().value);
    ++added.count;
  }
  if (added.count == 0) return;
  for (auto& earlier : own.directions) {
    const auto same = [](auto x, auto y) { return x.item == y.item && x.value == y.value; };
    if (!std::ranges::equal(own.of(earlier), own.of(added), same)) continue;
    ++earlier.weight;
    own.entries.resize(added.first);
    return;
  }
  own.directions.push_back(added);
}

}  // namespace

Rivals::Rivals(const Problem& problem, const Dataset& data, const Matrix<double>& pilot,
               Options options)
    : sign_(problem.sign()) {
  require(problem.linear(), "this loss needs a problem whose cost is linear in the predictions");
  require(pilot.rows() == data.rows() && pilot.cols() == data.targets(),
          "the pilot's predictions must have the labels' shape");
  const size_t total = data.decisions();
  require(options.draws >= 2, "rivals need at least two draws");
  data.validate();
  Matrix<double> errors = pilot;
  for (size_t i = 0; i < errors.size(); ++i) {
    require(std::isfinite(pilot[i]), "the predictions that rivals are drawn around must be finite");
    errors[i] = cost_error(sign_, data.labels[i], pilot[i]);
  }

  const size_t others = std::max<size_t>(total, 2) - 1;  // A lone decision has its own errors.
  const auto draw_rivals = [&](size_t i, Scratch& scratch, Drawn& own) {
    const auto instance = Instance::of(data, i, data.targets());
    const auto draws = static_cast<size_t>(options.draws);
    Random random(options.seed, i);
    Matrix<double> solutions(draws, instance.items + problem.extra_variables());
    for (size_t draw = 0; draw < draws; ++draw) {
      const auto noise = data.part(errors, (i + 1 + random.below(others)) % total);
      const double reach = random.below(2) == 0 ? options.reach : -options.reach;
      to_costs(problem, data.part(pilot, i), scratch.costs);
      for (size_t j = 0, k = 0; j < instance.items; ++j, k = k + 1 < noise.size() ? k + 1 : 0) {
        scratch.costs[j] += reach * noise[k];
      }
      problem.minimise_relaxed(instance, scratch.costs, solutions.row(draw));
    }
    for (size_t draw = 0; draw < draws; ++draw) {
      add_difference(solutions.row(draw).first(instance.items), solutions.row((draw + 1) % draws),
                     own);
    }
  };
  constexpr size_t kRun = 8192;
  for (size_t first = 0; first < total; first += kRun) {
    const auto run = index_range(first, std::min(total, first + kRun));
    std::vector<Drawn> drawn(run.size());
    each_decision(
        problem, run.size(),
        [&](size_t k, Scratch& scratch) { draw_rivals(run[k], scratch, drawn[k]); }, run);
    for (const Drawn& own : drawn) {
      directions_.insert(directions_.end(), own.directions.begin(), own.directions.end());
      entries_.insert(entries_.end(), own.entries.begin(), own.entries.end());
      starts_.emplace_back(directions_.size(), entries_.size());
    }
  }

  double squares = 0;
  double count = 0;
  for (size_t i = 0; i < size(); ++i) {
    for (const auto& direction : (*this)[i].directions) {
      squares +=
          direction.weight * std::pow(along((*this)[i].of(direction), data.part(errors, i)), 2);
      count += direction.weight;
    }
  }
  const double items =
      std::sqrt(std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) /
                static_cast<double>(errors.size()));
  if (items == 0) return;
  spread_ = squares > 0 ? std::sqrt(squares / count) : items;
  relative_spread_ = spread_ / items;
}

MarginLoss::MarginLoss(const Dataset& data, const Rivals& rivals, Loss loss, double item_weight)
    : Objective(data), rivals_(&rivals), loss_(std::move(loss)), item_weight_(item_weight) {
  require(rivals.size() == data.decisions(), "the rivals are of ", rivals.size(),
          " decisions, but the data has ", data.decisions());
  require(item_weight > 0, "the items' weight must be positive, or their level is undefined");
}

// A run of decisions at a time, so that the terms stay in cache.
double MarginLoss::compute(const Request& request) const {
  constexpr size_t kItems = 2048;
  const size_t total = request.decisions.empty() ? data().decisions() : request.decisions.size();
  std::vector<size_t> run;
  double sum = 0;
  for (size_t k = 0, first = 0, items = 0; k < total; ++k) {
    run.push_back(request.decisions.empty() ? k : request.decisions[k]);
    items += data().row_count(run.back()) * data().targets();
    if (items < kItems && k + 1 < total) continue;
    const auto part = [&](auto all) { return all.empty() ? all : all.subspan(first, items); };
    sum += compute_part({part(request.predictions), run, part(request.gradient),
                         part(request.curvature), request.smoothing});
    first += std::exchange(items, 0);
    run.clear();
  }
  return sum;
}

double MarginLoss::compute_part(const Request& request) const {
  const Requested requested(data(), request);
  const double sign = rivals_->sign();
  const size_t items = request.predictions.size();
  size_t terms = items;
  for (const size_t i : requested.decisions) terms += (*rivals_)[i].directions.size();

  // The loss's terms: the items' errors, and then the margins'.
  std::vector<double> errors(terms);
  std::vector<double> weights(terms);
  for (size_t k = 0, m = items; k < requested.decisions.size(); ++k) {
    const size_t i = requested.decisions[k];
    const double weight = data().weights.empty() ? 1 : decision_weight(i);
    const auto own = (*rivals_)[i];
    const auto labels = data().part(data().labels, i);
    for (size_t j = 0, e = requested.starts[k]; j < labels.size(); ++j, ++e) {
      errors[e] = cost_error(sign, labels[j], request.predictions[e]);
      weights[e] = std::isnan(labels[j]) ? 0 : item_weight_ * weight;
    }
    for (const auto& direction : own.directions) {
      errors[m] = along(own.of(direction), requested.part(std::span(errors), k));
      weights[m++] = weight * direction.weight;
    }
  }

  const std::vector<double> zeros(std::max(items, terms - items));
  std::vector<double> slopes(terms);
  std::vector<double> bends(request.curvature.empty() ? 0 : terms);
  const auto& typical = request.smoothing;
  const auto sum = [&](size_t first, size_t count, double relative) {
    const double scale = relative * std::reduce(typical.begin(), typical.end()) /
                         static_cast<double>(data().targets());
    return pllf::evaluate(
        loss_,
        Batch<double>{.predictions = std::span(zeros).first(count),
                      .labels = std::span(errors).subspan(first, count),
                      .weights = std::span(weights).subspan(first, count),
                      .smoothing = std::span(&scale, typical.empty() ? 0 : 1)},
        {.gradient = std::span(slopes).subspan(first, count),
         .hessian = bends.empty() ? std::span<double>() : std::span(bends).subspan(first, count)});
  };
  double value = sum(0, items, 1) + sum(items, terms - items, rivals_->relative_spread());

  // (d . e)^2 <= |d|_1 sum_j |d_j| e_j^2 spreads a margin's curvature over its items.
  for (size_t k = 0, m = items; k < requested.decisions.size(); ++k) {
    const auto own = (*rivals_)[requested.decisions[k]];
    for (const auto& direction : own.directions) {
      for (const auto& entry : own.of(direction)) {
        const size_t e = requested.starts[k] + entry.item;
        slopes[e] += slopes[m] * entry.value;
        if (!bends.empty()) bends[e] += bends[m] * direction.length * std::abs(entry.value);
      }
      ++m;
    }
  }
  for (size_t e = 0; e < items; ++e) {
    slopes[e] = weights[e] > 0 ? sign * slopes[e] : 0;
    if (!bends.empty()) request.curvature[e] = weights[e] > 0 ? bends[e] : 0;
  }
  for (size_t k = 0; data().has_sides() && k < requested.decisions.size(); ++k) {
    value += take_sides(data(), requested.decisions[k], requested.part(request.predictions, k),
                        requested.part(std::span(slopes), k));
  }
  std::copy_n(slopes.begin(), request.gradient.size(), request.gradient.begin());
  return value;
}

LiveMarginLoss::LiveMarginLoss(const Hindsight& hindsight, Loss loss, int draws, Solving solving)
    : Objective(hindsight.data()),
      solver_(hindsight, std::move(solving)),
      loss_(std::move(loss)),
      draws_(draws) {}

double LiveMarginLoss::compute(const Request& request) const {
  const Requested requested(data(), request);
  const Dataset part = data().select_labels(requested.decisions);
  // The part scales its weights to a mean of 1 again.
  double unit = 0;
  for (const size_t row : data().rows_of(requested.decisions)) unit += weight(row);
  unit /= static_cast<double>(part.rows());
  double value = 0;
  if (unit > 0) {
    value = solver_.evaluating(!request.gradient.empty(), [&] {
      const Matrix<double> around(part.rows(), part.targets(),
                                  {request.predictions.begin(), request.predictions.end()});
      const Rivals rivals(solver_, part, around, {.draws = draws_, .seed = request.seed});
      Request whole = request;
      whole.decisions = {};
      return MarginLoss(part, rivals, loss_).evaluate(whole);
    });
  }
  for (const auto out : {request.gradient, request.curvature}) {
    for (double& derivative : out) derivative = unit > 0 ? unit * derivative : 0;
  }
  return unit * value;
}

}  // namespace pllf
