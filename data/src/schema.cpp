#include "pllf/schema.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <limits>
#include <set>
#include <unordered_map>

#include "pllf/names.hpp"
#include "target_check.hpp"

namespace pllf {
namespace {

using Groups = std::vector<std::vector<size_t>>;

std::set<size_t> matching_any(const Table& table, std::span<const std::string> patterns) {
  std::set<size_t> columns;
  for (const auto& pattern : patterns) {
    if (!pattern.empty()) {
      std::ranges::copy(table.matching(pattern), std::inserter(columns, columns.end()));
    }
  }
  return columns;
}

// A column of names: the distinct ones as first spelled, and each row's position among them.
struct Keys {
  Keys(const Table& table, size_t column) : of_row(table.rows()) {
    std::unordered_map<std::string, size_t> positions;
    for (size_t row = 0; row < table.rows(); ++row) {
      const auto text = table.text(row, column);
      if (text.empty()) {
        fail(table.where(row, column), ": the name is missing; fill it in or remove the row");
      }
      if (row > 0 && text == table.text(row - 1, column)) {
        of_row[row] = of_row[row - 1];
        continue;
      }
      const auto [entry, fresh] = positions.try_emplace(fold(text), names.size());
      if (fresh) names.emplace_back(text);
      of_row[row] = entry->second;
    }
  }

  // Per name, its place in natural order.
  std::vector<size_t> ranks() const {
    std::vector<std::string> folded;
    std::ranges::transform(names, std::back_inserter(folded), fold);
    auto order = index_range(0, names.size());
    std::ranges::sort(order, natural_less, [&](size_t i) -> auto& { return folded[i]; });
    std::vector<size_t> result(order.size());
    for (size_t place = 0; place < order.size(); ++place) result[order[place]] = place;
    return result;
  }

  std::vector<std::string> names;
  std::vector<size_t> of_row;
};

// The rows of each decision, by item. Decisions stand in the order that they first appear.
Groups group_rows(const Table& table, const Layout& layout) {
  const size_t item_column = table.column(layout.item);
  const Keys groups(table, table.column(layout.group));
  const Keys items(table, item_column);
  const auto rank = [ranks = items.ranks(), &items](size_t row) {
    return ranks[items.of_row[row]];
  };
  Groups result(groups.names.size());
  for (size_t row = 0; row < table.rows(); ++row) result[groups.of_row[row]].push_back(row);
  for (size_t g = 0; g < result.size(); ++g) {
    std::ranges::stable_sort(result[g], {}, std::cref(rank));
    const auto twice = std::ranges::adjacent_find(result[g], {}, std::cref(rank));
    if (twice == result[g].end()) continue;
    fail(table.where(twice[1], item_column), ": \"", table.text(twice[1], item_column),
         "\" is already in the decision \"", groups.names[g],
         "\"; a decision lists each item once");
  }
  return result;
}

std::vector<double> read_times(const Table& table, size_t column) {
  if (kind_of(table, column) == ColumnKind::number) return read_required_numbers(table, column);
  auto times = kind_of(table, column) == ColumnKind::clock ? read_clock(table, column)
                                                           : read_dates(table, column).seconds;
  for (size_t row = 0; row < times.size(); ++row) {
    if (std::isnan(times[row])) {
      fail(table.where(row, column), ": the time is missing; fill it in or remove the row");
    }
  }
  return times;
}

// Puts the decisions in the order of their earliest rows' times.
void order_by_time(const Table& table, size_t column, Rows& rows) {
  const auto of_row = read_times(table, column);
  const Dataset& data = rows.data;
  std::vector<double> times(data.decisions(), std::numeric_limits<double>::infinity());
  for (size_t i = 0; i < times.size(); ++i) {
    for (size_t row = data.first_row(i); row < data.first_row(i + 1); ++row) {
      times[i] = std::min(times[i], of_row[rows.source[row]]);
    }
  }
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

  Rows sorted{.data = data.select(order), .notices = rows.notices};
  for (const size_t row : data.rows_of(order)) sorted.source.push_back(rows.source[row]);
  for (const size_t i : order) sorted.times.push_back(times[i]);
  rows = std::move(sorted);
}

std::vector<double> read_factors(const Table& table, size_t column, const Rows& rows,
                                 bool may_be_zero) {
  const auto values = read_required_numbers(table, column);
  for (size_t row = 0; row < values.size(); ++row) {
    if (may_be_zero ? values[row] >= 0 : values[row] > 0) continue;
    fail(table.where(row, column), ": it is ", values[row], ", but must be ",
         may_be_zero ? "0 or more" : "positive");
  }
  return rows.arranged(values);
}

Matrix<double> read_side(const Table& table, const std::string& pattern, const Rows& rows) {
  if (pattern.empty()) return {};
  const auto columns = table.matching(pattern);
  Matrix<double> costs(rows.data.rows(), rows.data.targets());
  require(columns.size() == 1 || columns.size() == costs.cols(), '"', pattern, "\" matches ",
          columns.size(), " columns for ", costs.cols(),
          " targets; give one for all or one for each");
  for (size_t t = 0; t < costs.cols(); ++t) {
    const auto values = read_factors(table, columns[t % columns.size()], rows, true);
    for (size_t i = 0; i < values.size(); ++i) costs(i, t) = values[i];
  }
  return costs;
}

}  // namespace

std::vector<std::string> Layout::named_columns() const {
  auto names = targets;
  for (const auto& name : {group, item, time, sample_weight}) {
    if (!name.empty()) names.push_back(name);
  }
  return names;
}

std::vector<double> Rows::arranged(const std::vector<double>& column) const {
  std::vector<double> values(source.size());
  for (size_t i = 0; i < source.size(); ++i) values[i] = column[source[i]];
  return values;
}

Matrix<double> Rows::in_table_order(const Matrix<double>& values) const {
  Matrix<double> result(values.rows(), values.cols());
  for (size_t i = 0; i < source.size(); ++i) {
    std::ranges::copy(values.row(i), result.row(source[i]).begin());
  }
  return result;
}

Schema Schema::fit(const Table& table, const Layout& layout,
                   std::span<const std::string> problem_columns) {
  require(!layout.targets.empty(), "name the columns to predict with --targets");
  require(layout.group.empty() == layout.item.empty(),
          "a long table needs both --group and --item");
  Schema schema{.layout = layout};
  const auto ignored = matching_any(table, layout.ignore);
  auto unused = matching_any(table, std::array{layout.sample_weight});
  if (schema.grouped()) unused.insert(table.column(layout.group));
  if (!layout.time.empty() && kind_of(table, table.column(layout.time)) == ColumnKind::number) {
    unused.insert(table.column(layout.time));  // New rows lie beyond all of its values.
  }
  for (const size_t j : matching_any(table, layout.targets)) {
    const auto& name = table.names()[j];
    if (ignored.contains(j)) continue;
    require(unused.insert(j).second && find_name(problem_columns, name) == std::nullopt &&
                table.find(layout.item) != j && table.find(layout.time) != j,
            "the column \"", name, "\" matches --targets but has another role; narrow the pattern");
    schema.targets.push_back(name);
  }
  require(!schema.targets.empty(), "--ignore leaves out every column that --targets names");
  unused.insert(ignored.begin(), ignored.end());

  const auto kept = matching_any(table, layout.keep);
  auto categorical = matching_any(table, layout.categorical);
  schema.items = schema.targets;
  if (schema.grouped()) {
    require(schema.targets.size() == 1,
            "a long table has one target column, but --targets matches ", schema.targets.size());
    require(table.column(layout.item) != table.column(layout.group),
            "--group and --item name the same column");
    const Keys items(table, table.column(layout.item));
    const auto ranks = items.ranks();
    schema.items.resize(ranks.size());
    for (size_t k = 0; k < ranks.size(); ++k) schema.items[ranks[k]] = items.names[k];
    categorical.insert(table.column(layout.item));
  }
  require(schema.targets.size() <= kMostItems, "there are ", schema.targets.size(),
          " targets; the limit is ", kMostItems);

  for (size_t j = 0; j < table.names().size(); ++j) {
    if (unused.contains(j)) continue;
    const auto kind = categorical.contains(j) ? ColumnKind::category : kind_of(table, j);
    const bool keep = kept.contains(j) || find_name(problem_columns, table.names()[j]);
    if (const auto coding = FeatureCoding::fit(table, j, kind, keep)) {
      schema.features.push_back(*coding);
      schema.features.back().has_order = schema.grouped() && table.find(layout.item) == j;
    } else {
      schema.left_out.push_back(table.names()[j]);
    }
  }
  const size_t width = schema.feature_names().size();
  require(width > 0, table.file(),
          " has no feature: every column is a target, an identifier or ignored");
  require(width <= kMostFeatures, table.file(), " makes ", width,
          " features, counting each category; the limit is ", kMostFeatures);
  return schema;
}

std::vector<std::string> Schema::needed_columns(Use use) const {
  std::vector<std::string> names;
  if (use != Use::predicting) names = targets;
  if (grouped()) names.insert(names.end(), {layout.group, layout.item});
  for (const auto& coding : features) names.push_back(coding.column);
  return names;
}

std::vector<std::string> Schema::feature_names() const {
  std::vector<std::string> names;
  for (const auto& coding : features) {
    std::ranges::copy(coding.feature_names(), std::back_inserter(names));
  }
  return names;
}

Matrix<double> Schema::read_targets(const Table& table, const Rows& rows) const {
  Matrix<double> labels(rows.source.size(), targets.size());
  for (size_t t = 0; t < targets.size(); ++t) {
    const auto values = read_numbers(table, table.column(targets[t]),
                                     "a target holds numbers, or is empty where unknown");
    for (size_t i = 0; i < labels.rows(); ++i) labels(i, t) = values[rows.source[i]];
  }
  return labels;
}

Rows Schema::read(const Table& table, Use use) const {
  Rows rows;
  Dataset& data = rows.data;
  if (grouped()) {
    data.starts = {0};
    for (const auto& group : group_rows(table, layout)) {
      require(group.size() <= kMostItems, "a decision has ", group.size(), " items; the limit is ",
              kMostItems);
      rows.source.insert(rows.source.end(), group.begin(), group.end());
      data.starts.push_back(rows.source.size());
    }
  } else {
    rows.source = index_range(0, table.rows());
  }

  if (use != Use::predicting) data.labels = read_targets(table, rows);
  if (use == Use::training) {
    TargetCheck check(*this);
    check.add(table, rows);
    check.finish();
  }
  const size_t width = feature_names().size();
  require(table.rows() * width <= kMostCells, table.file(), " makes ", table.rows(), " rows of ",
          width, " features, counting each category; the limit is ", kMostCells, " values");
  Matrix<float> values(table.rows(), width);
  size_t first = 0;
  for (const auto& coding : features) {
    auto notice = coding.write(table, rows.source, values, first);
    if (use != Use::training && !notice.empty()) rows.notices[coding.column] = std::move(notice);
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
  if (has(layout.residual_scale)) {
    data.scales = read_factors(table, table.column(layout.residual_scale), rows, false);
  }
  data.under = read_side(table, layout.under_weight, rows);
  data.over = read_side(table, layout.over_weight, rows);
  return rows;
}

}  // namespace pllf
