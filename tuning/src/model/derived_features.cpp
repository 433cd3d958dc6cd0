#include "pllf/derived_features.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>

namespace pllf {
namespace {

constexpr size_t kMostLevels = 53;  // The weeks of a year.
constexpr size_t kRowsPerLevel = 20;
constexpr size_t kGroupFeatures = 5;

// Whether a column differs among the rows of a decision, other than by naming the item.
bool varies_in_group(const Dataset& data, const std::vector<double>& values) {
  const auto differ = [](double a, double b) { return std::abs(a - b) > 0; };
  bool within = false;
  bool between = false;
  for (size_t i = 0; i < data.decisions(); ++i) {
    for (size_t k = 0, first = data.first_row(i); k < data.row_count(i); ++k) {
      within = within || differ(values[first + k], values[first]);
      between = between || k >= data.row_count(0) || differ(values[first + k], values[k]);
    }
  }
  return within && between;
}

DerivedFeatures::Column fit_column(const Dataset& data, const std::vector<double>& values) {
  std::set<float> levels;
  for (size_t i = 0; i < values.size(); ++i) {
    const double x = values[i];
    if (!std::isnan(x) && (i == 0 || x != values[i - 1])) levels.insert(static_cast<float>(x));
    if (levels.size() > kMostLevels) break;
  }
  DerivedFeatures::Column column;
  if (levels.size() <= 2) return column;
  const bool code = levels.size() <= std::min(kMostLevels, values.size() / kRowsPerLevel) &&
                    std::ranges::all_of(levels, [](float x) { return x == std::floor(x); });
  if (code) column.levels.assign(levels.begin(), levels.end());
  if (!code) column.log = SoftLog::fit_if_skewed(values);
  column.varies_in_group = data.grouped() && varies_in_group(data, values);
  return column;
}

// For one feature of one decision: its group's mean, its distance from that, the same in standard
// deviations, and its steps from the item before and to the item after.
void write_group_features(Matrix<float>& x, size_t first, size_t count, size_t from, size_t to) {
  const auto value = [&](size_t k) { return static_cast<double>(x(first + k, from)); };
  double present = 0;
  double mean = 0;
  double squares = 0;
  for (size_t k = 0; k < count; ++k) {
    if (std::isnan(value(k))) continue;
    const double step = value(k) - mean;
    mean += step / ++present;
    squares += step * (value(k) - mean);
  }
  if (present == 0) mean = std::numeric_limits<double>::quiet_NaN();
  const double per_deviation = squares > 0 ? std::sqrt(present / squares) : 0;
  for (size_t k = 0; k < count; ++k) {
    const std::array<double, kGroupFeatures> derived{
        mean, value(k) - mean, (value(k) - mean) * per_deviation,
        value(k) - value(k > 0 ? k - 1 : k), value(k + 1 < count ? k + 1 : k) - value(k)};
    for (size_t d = 0; d < kGroupFeatures; ++d) {
      x(first + k, to + d) = static_cast<float>(derived[d]);
    }
  }
}

Matrix<float> derive(const Dataset& data, const Matrix<float>& given,
                     std::span<const DerivedFeatures::Column> columns, DerivedKinds basis) {
  size_t width = columns.size();
  for (const auto& column : columns) {
    if (basis.codes) width += column.levels.size();
    if (basis.groups && column.varies_in_group) width += kGroupFeatures;
  }

  std::vector<size_t> derived;
  for (size_t j = 0; j < columns.size(); ++j) {
    if (columns[j].log || !columns[j].levels.empty() || columns[j].varies_in_group) {
      derived.push_back(j);
    }
  }
  Matrix<float> x(given.rows(), width);
  for (size_t i = 0; i < data.decisions(); ++i) {
    const size_t first = data.first_row(i);
    const size_t count = data.row_count(i);
    for (size_t row = first; row < first + count; ++row) {
      std::ranges::copy(given.row(row), x.row(row).begin());
    }
    size_t next = columns.size();
    for (const size_t j : derived) {
      const auto& [log, levels, varies] = columns[j];
      for (size_t row = first; row < first + count; ++row) {
        const float value = given(row, j);
        if (basis.logs && log) x(row, j) = static_cast<float>((*log)(value));
        if (!basis.codes) continue;
        const auto level = std::ranges::lower_bound(levels, value);
        if (level != levels.end() && *level == value) x(row, next + (level - levels.begin())) = 1;
      }
      if (basis.codes) next += levels.size();
      if (basis.groups && varies) {
        write_group_features(x, first, count, j, next);
        next += kGroupFeatures;
      }
    }
  }
  return x;
}

}  // namespace

DerivedFeatures DerivedFeatures::fit(const Dataset& training, Features& coded) {
  DerivedFeatures derived{.categories = CategoryCodes::fit(training, coded)};
  const auto& x = coded.values();
  std::vector<double> values(x.rows());
  for (size_t j = 0; j < x.cols(); ++j) {
    for (size_t i = 0; i < x.rows(); ++i) values[i] = x(i, j);
    derived.columns.push_back(fit_column(training, values));
  }
  derived.stacking = Stacking::fit(training, coded);
  return derived;
}

DerivedKinds DerivedFeatures::offers() const {
  const bool stacked = !stacking.families.empty();
  return {.logs = std::ranges::any_of(columns, [](auto& c) { return c.log.has_value(); }),
          .codes = std::ranges::any_of(columns, [](auto& c) { return !c.levels.empty(); }),
          .groups = std::ranges::any_of(columns, &Column::varies_in_group),
          .stacked = stacked,
          .pilot = true};
}

Features DerivedFeatures::apply(const Dataset& data, const Features& coded,
                                DerivedKinds basis) const {
  if (basis == DerivedKinds{}) return coded;
  const auto& given = coded.values();
  require(given.cols() == columns.size(), "the model takes ", columns.size(), " features, not ",
          given.cols());
  require(!basis.groups || data.grouped(),
          "the model needs the rows of each decision; set `starts`");
  if (!basis.stacked) return derive(data, given, columns, basis);

  std::set<size_t> paired;
  for (const auto& family : stacking.families) {
    paired.insert(family.features.begin(), family.features.end());
  }
  auto places = index_range(0, columns.size());
  std::erase_if(places, [&](size_t j) { return paired.contains(j); });
  std::vector<Column> rules;
  for (const size_t j : places) rules.push_back(columns[j]);
  Matrix<float> shared(given.rows(), places.size());
  for (size_t i = 0; i < shared.size(); ++i) {
    shared[i] = given(i / places.size(), places[i % places.size()]);
  }
  return stacking.apply(coded, derive(data, shared, rules, basis), basis.logs, basis.codes);
}

}  // namespace pllf
