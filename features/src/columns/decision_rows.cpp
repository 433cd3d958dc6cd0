// How a schema reads a table's rows as decisions.

#include <algorithm>
#include <cmath>
#include <compare>
#include <limits>

#include "pllf/keys.hpp"
#include "pllf/names.hpp"
#include "pllf/schema.hpp"
#include "pllf/target_check.hpp"

namespace pllf {
namespace {

// Puts each decision's rows together, by item. Decisions stand in the order that they first appear.
void group_rows(const Table& table, const ColumnRoles& layout, DecisionRows& rows) {
  const size_t item_column = table.column(layout.item);
  const Keys groups(table, table.column(layout.group));
  const Keys items(table, item_column);
  const auto rank = [ranks = items.ranks(), &items](size_t row) {
    return ranks[items.of_row[row]];
  };
  std::vector<std::vector<size_t>> grouped(groups.names.size());
  for (size_t row = 0; row < table.rows(); ++row) grouped[groups.of_row[row]].push_back(row);
  rows.data.starts = {0};
  for (size_t g = 0; g < grouped.size(); ++g) {
    auto& own = grouped[g];
    std::ranges::stable_sort(own, {}, std::cref(rank));
    if (const auto twice = std::ranges::adjacent_find(own, {}, std::cref(rank));
        twice != own.end()) {
      fail(table.where(twice[1], item_column), ": \"", table.text(twice[1], item_column),
           "\" is already in the decision \"", groups.names[g],
           "\"; a decision lists each item once");
    }
    require(own.size() <= Schema::kMostItems, "a decision has ", own.size(),
            " items; the limit is ", Schema::kMostItems);
    rows.source.insert(rows.source.end(), own.begin(), own.end());
    rows.data.starts.push_back(rows.source.size());
  }
  rows.data.items.resize(rows.source.size());
  std::ranges::transform(rows.source, rows.data.items.begin(), std::cref(rank));
}

std::vector<double> read_times(const Table& table, size_t column) {
  const auto kind = kind_of(table, column);
  if (kind == ColumnKind::number) return read_required_numbers(table, column);
  std::vector<double> times;
  for (const Stamp stamp :
       kind == ColumnKind::clock ? read_clock(table, column) : read_dates(table, column).stamps) {
    if (std::isnan(stamp.clock)) {
      fail(table.where(times.size(), column),
           ": the time is missing; fill it in or remove the row");
    }
    times.push_back(stamp.utc());
  }
  return times;
}

// Puts the decisions in the order of their earliest rows' times.
void order_by_time(const Table& table, size_t column, DecisionRows& rows) {
  const Dataset& data = rows.data;
  const auto times = rows.earliest(read_times(table, column));
  // Decisions of the same time are ordered by their content, so the file's order counts for
  // nothing.
  const auto content_less = [&](size_t a, size_t b) {
    const auto order = [](auto x, auto y) {
      return std::lexicographical_compare_three_way(x.begin(), x.end(), y.begin(), y.end(),
                                                    std::strong_order);
    };
    const auto features =
        order(data.part(data.features.values(), a), data.part(data.features.values(), b));
    return (features != 0 ? features
                          : order(data.part(data.labels, a), data.part(data.labels, b))) < 0;
  };
  auto order = index_range(0, times.size());
  std::ranges::stable_sort(order, [&](size_t a, size_t b) {
    return times[a] != times[b] ? times[a] < times[b] : content_less(a, b);
  });

  DecisionRows sorted{.data = data.select(order), .in_time_order = true, .notices = rows.notices};
  for (const size_t row : data.rows_of(order)) sorted.source.push_back(rows.source[row]);
  for (const size_t i : order) sorted.data.dates.push_back(times[i]);
  rows = std::move(sorted);
}

std::vector<double> read_factors(const Table& table, size_t column, const DecisionRows& rows,
                                 bool may_be_zero) {
  const auto values = read_required_numbers(table, column);
  for (size_t row = 0; row < values.size(); ++row) {
    if (may_be_zero ? values[row] >= 0 : values[row] > 0) continue;
    fail(table.where(row, column), ": it is ", values[row], ", but must be ",
         may_be_zero ? "0 or more" : "positive");
  }
  return rows.arranged(values);
}

// The names without the start and the end that they all share.
std::vector<std::string> distinct_parts(std::vector<std::string> names) {
  for (auto& name : names) name = fold(name);
  for (int side = 0; side < 2; ++side) {
    size_t shared = names[0].size();
    for (const auto& name : names) {
      shared = std::min<size_t>(shared, std::ranges::mismatch(name, names[0]).in1 - name.begin());
    }
    for (auto& name : names) std::ranges::reverse(name.erase(0, shared));
  }
  return names;
}

// Per target, its column: the one that is named alike, as under_tea is for sold_tea, if all have
// one, and otherwise the next in the table.
std::vector<size_t> paired_columns(const Table& table, const std::string& pattern,
                                   const std::vector<std::string>& targets) {
  auto columns = table.matching(pattern);
  if (columns.size() == 1) return std::vector(targets.size(), columns[0]);
  require(columns.size() == targets.size(), '"', pattern, "\" matches ", columns.size(),
          " columns for ", targets.size(), " targets; give one for all or one for each");
  std::vector<std::string> names;
  for (const size_t j : columns) names.push_back(table.names()[j]);
  const Numbering parts(distinct_parts(names));
  std::vector<size_t> paired;
  for (const auto& part : distinct_parts(targets)) {
    const auto place = parts.find(part);
    if (!place || parts.names.size() < columns.size()) return columns;
    paired.push_back(columns[*place]);
  }
  return paired;
}

Matrix<double> read_side(const Table& table, const std::string& pattern,
                         const std::vector<std::string>& targets, const DecisionRows& rows) {
  if (pattern.empty()) return {};
  const auto columns = paired_columns(table, pattern, targets);
  Matrix<double> costs(rows.data.rows(), targets.size());
  for (size_t t = 0; t < costs.cols(); ++t) {
    const auto values = read_factors(table, columns[t], rows, true);
    for (size_t i = 0; i < values.size(); ++i) costs(i, t) = values[i];
  }
  return costs;
}

}  // namespace

std::vector<double> DecisionRows::arranged(const std::vector<double>& column) const {
  std::vector<double> values(source.size());
  for (size_t i = 0; i < source.size(); ++i) values[i] = column[source[i]];
  return values;
}

Matrix<double> DecisionRows::in_table_order(const Matrix<double>& values) const {
  Matrix<double> result(values.rows(), values.cols());
  for (size_t i = 0; i < source.size(); ++i) {
    std::ranges::copy(values.row(i), result.row(source[i]).begin());
  }
  return result;
}

std::vector<double> DecisionRows::earliest(const std::vector<double>& column) const {
  std::vector<double> times(data.decisions(), std::numeric_limits<double>::quiet_NaN());
  for (size_t i = 0; i < times.size(); ++i) {
    for (size_t row = data.first_row(i); row < data.first_row(i + 1); ++row) {
      times[i] = std::fmin(times[i], column[source[row]]);
    }
  }
  return times;
}

Matrix<double> Schema::read_targets(const Table& table, const DecisionRows& rows) const {
  Matrix<double> labels(rows.source.size(), targets.size());
  for (size_t t = 0; t < targets.size(); ++t) {
    const auto values = read_numbers(table, table.column(targets[t]),
                                     "a target holds numbers, or is empty where unknown");
    for (size_t i = 0; i < labels.rows(); ++i) labels(i, t) = values[rows.source[i]];
  }
  return labels;
}

DecisionRows Schema::read(const Table& table, Use use) const {
  table.expect(habits);
  DecisionRows rows;
  Dataset& data = rows.data;
  if (grouped()) {
    group_rows(table, layout, rows);
    if (use != Use::training) data.items = {};  // Only that table's are numbered as the schema's.
  } else {
    rows.source = index_range(0, table.rows());
  }

  if (use != Use::predicting) data.labels = read_targets(table, rows);
  if (use == Use::training) TargetCheck::whole(*this, table, rows);
  const size_t width = feature_names().size();
  require(table.rows() * width <= kMostCells, table.file(), " makes ", table.rows(), " rows of ",
          width, " features, counting each category; the limit is ", kMostCells, " values");
  Matrix<float> values(table.rows(), width);
  size_t first = 0;
  for (const auto& coding : features) {
    auto notice = coding.write(table, rows.source, values, first, use == Use::training);
    if (!notice.empty()) rows.notices[coding.column] = std::move(notice);
    first += coding.feature_names().size();
  }
  data.features = std::move(values);
  if (use == Use::predicting) return rows;

  const auto has = [&](const std::string& name) {
    return !name.empty() && (use == Use::training || table.find(name));
  };
  if (has(layout.time)) order_by_time(table, table.column(layout.time), rows);
  if (has(layout.sample_weight)) {
    data.weights = read_factors(table, table.column(layout.sample_weight), rows, true);
    require(use == Use::evaluating || std::ranges::max(data.weights) > 0, table.file(),
            ", column \"", layout.sample_weight, "\": every weight is 0");
  }
  if (use == Use::evaluating) return rows;
  data.roles = feature_roles();
  if (has(layout.residual_scale)) {
    data.scales = read_factors(table, table.column(layout.residual_scale), rows, false);
  }
  data.under = read_side(table, layout.under_weight, targets, rows);
  data.over = read_side(table, layout.over_weight, targets, rows);
  return rows;
}

}  // namespace pllf
