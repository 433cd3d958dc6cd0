#include "pllf/levels.hpp"

#include <cmath>
#include <limits>

#include "pllf/piecewise.hpp"

namespace pllf {
namespace {

// Under two slopes some label is a best constant, which the search for it only comes very near.
std::vector<double> best_constants(const Objective& objective) {
  auto best = objective.constant();
  const auto* piecewise = dynamic_cast<const PiecewiseLoss*>(&objective);
  const auto& labels = objective.data().labels;
  for (size_t t = 0; piecewise != nullptr && t < best.size(); ++t) {
    if (piecewise->loss(t).slopes().size() > 2) continue;
    double nearest = std::numeric_limits<double>::infinity();
    for (size_t i = t; i < labels.size(); i += best.size()) {
      if (std::abs(labels[i] - best[t]) < std::abs(nearest - best[t])) nearest = labels[i];
    }
    if (std::isfinite(nearest)) best[t] = nearest;
  }
  return best;
}

}  // namespace

Levels::Levels(const Objective& objective) : overall(best_constants(objective)) {
  const auto* piecewise = dynamic_cast<const PiecewiseLoss*>(&objective);
  require(piecewise != nullptr || dynamic_cast<const SquaredError*>(&objective) != nullptr,
          "the items' levels take a squared or a piecewise loss");
  const Dataset& data = objective.data();
  const Dataset flat{.labels = data.labels,
                     .weights = data.weights,
                     .scales = data.scales,
                     .under = data.under,
                     .over = data.over};
  std::vector<double> counts;
  double within = 0;  // The sum of squares about the items' own means.
  double freedom = 0;
  for (auto& rows : rows_by_item(data)) {
    std::erase_if(rows,
                  [&](size_t i) { return std::isnan(data.labels[i]) || data.weight(i) == 0; });
    const double count = counts.emplace_back(rows.size());
    double& effect = effects.emplace_back(0);
    if (rows.empty()) continue;
    const Dataset own = flat.select_labels(rows);
    const double mean = SquaredError(own).constant()[0];
    effect =
        (piecewise ? best_constants(PiecewiseLoss(own, piecewise->loss(0)))[0] : mean) - overall[0];
    within += count * own.means([&](size_t i) { return std::pow(own.labels[i] - mean, 2); })[0];
    freedom += count - 1;
  }

  // Empirical Bayes. The items are taken to differ a little at least, so that their order holds.
  const double noise = freedom > 0 ? within / freedom : std::numeric_limits<double>::infinity();
  double spread = 0;
  double by_chance = 0;
  double seen = 0;
  for (size_t k = 0; k < effects.size(); ++k) {
    if (counts[k] == 0) continue;
    spread += effects[k] * effects[k];
    by_chance += noise / counts[k];
    ++seen;
  }
  const double between = std::max(spread - by_chance, spread / 10) / seen;
  for (size_t k = 0; k < effects.size(); ++k) {
    if (effects[k] != 0) effects[k] *= between / (between + noise / counts[k]);
  }
}

Matrix<double> Levels::predict(const Dataset& rows) const {
  Matrix<double> values(rows.rows(), overall.size());
  for (size_t i = 0; i < rows.decisions(); ++i) {
    const auto own = rows.part(values, i);
    for (size_t k = 0; k < own.size(); ++k) {
      const size_t item = rows.item(i, k);
      own[k] = overall[k % overall.size()] + (item < effects.size() ? effects[item] : 0);
    }
  }
  return values;
}

std::vector<std::vector<size_t>> rows_by_item(const Dataset& data) {
  std::vector<std::vector<size_t>> rows;
  for (size_t i = 0; data.grouped() && i < data.decisions(); ++i) {
    for (size_t k = 0; k < data.row_count(i); ++k) {
      if (data.item(i, k) >= rows.size()) rows.resize(data.item(i, k) + 1);
      rows[data.item(i, k)].push_back(data.first_row(i) + k);
    }
  }
  return rows;
}

}  // namespace pllf
