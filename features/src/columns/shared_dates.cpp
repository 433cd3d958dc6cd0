#include "pllf/shared_dates.hpp"

#include <cmath>
#include <limits>
#include <map>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "pllf/keys.hpp"
#include "pllf/names.hpp"
#include "pllf/parameters.hpp"

namespace pllf {
namespace {

constexpr size_t kDaysOfAMonth = 31;

bool named(const std::string& column, std::initializer_list<const char*> patterns) {
  return std::ranges::any_of(patterns, [&](const char* glob) { return matches(glob, column); });
}

// None unless some are shared, and enough decisions remain beside any one date to fit on.
std::optional<SharedDates> usable(const std::string& column, std::vector<double> dates,
                                  const Dataset& data) {
  std::unordered_map<double, size_t> counts;
  double last = 0;
  size_t labelled = 0;
  size_t most = 0;
  for (size_t i = 0; i < dates.size(); ++i) {
    last = std::fmax(last, dates[i]);
    if (!data.labelled(i)) continue;
    ++labelled;
    if (!std::isnan(dates[i])) most = std::max(most, ++counts[dates[i]]);
  }
  if (most < 2 || 4 * most > 3 * labelled) return std::nullopt;
  for (double& date : dates) date = std::isnan(date) ? ++last : date;
  return SharedDates{column, std::move(dates), counts.size()};
}

std::optional<SharedDates> of_column(const Table& table, size_t j, const DecisionRows& rows) {
  const auto& name = table.names()[j];
  if (!table.readable(j)) return std::nullopt;
  const auto kind = kind_of(table, j);
  if (kind == ColumnKind::number) {  // A count of days.
    if (!names_dates(name)) return {};
    std::vector<double> days;
    for (size_t row = 0; row < table.rows(); ++row) {
      double& day = days.emplace_back(std::numeric_limits<double>::quiet_NaN());
      from_text(table.text(row, j), day);
      day = std::floor(day);
    }
    const auto found = usable(name, rows.earliest(days), rows.data);
    return found && found->distinct > kDaysOfAMonth ? found : std::nullopt;
  }
  const bool categories = table.holds_categories(j) && looks_like_date(table.text(0, j), table);
  if (kind != ColumnKind::date && !categories) return std::nullopt;
  std::vector<double> seconds;
  for (const Stamp stamp : skim_dates(table, j)) seconds.push_back(stamp.clock);
  const auto moments = rows.earliest(seconds);
  auto days = moments;
  for (double& day : days) day = std::floor(day / Stamp::kDay);
  const auto found = usable(name, days, rows.data);
  return found ? found : usable(name, moments, rows.data);  // The table may be of a single day.
}

// Of a date that is spread over the columns year, month and day.
std::optional<SharedDates> of_parts(const Table& table, const DecisionRows& rows) {
  std::vector<double> dates(table.rows());
  size_t j = 0;
  for (const char* part : {"year", "month", "day"}) {
    const auto own = std::ranges::find(table.names(), part, fold);
    j = own - table.names().begin();
    if (own == table.names().end() || !table.readable(j)) {
      if (part == std::string_view("year")) continue;
      return std::nullopt;
    }
    Numbering words;  // Such as Jan, in the order that they come.
    for (size_t row = 0; row < table.rows(); ++row) {
      double number = 0;
      if (!from_text(table.text(row, j), number)) {
        number = static_cast<double>(words.add(table.text(row, j)));
      }
      dates[row] = 100 * dates[row] + number;
    }
  }
  const auto found = usable(table.names()[j], rows.earliest(dates), rows.data);
  // Otherwise the day is one of the week.
  std::unordered_set<std::string_view> days;
  for (size_t row = 0; row < table.rows() && days.size() <= 7; ++row) {
    days.insert(table.text(row, j));
  }
  return days.size() > 7 ? found : std::nullopt;
}

// The mean product of two labels of one item and date, each less its item's mean. It is 0 for a
// date that has nothing to do with the labels.
double shared_luck(const SharedDates& found, const Dataset& data) {
  struct Sums {
    double count = 0, sum = 0, squares = 0;
  };
  const auto each_label = [&](auto visit) {
    for (size_t i = 0; i < data.decisions(); ++i) {
      const auto labels = data.part(data.labels, i);
      for (size_t k = 0; k < labels.size(); ++k) {
        if (!std::isnan(labels[k])) visit(found.dates[i], data.item(i, k), labels[k]);
      }
    }
  };
  std::unordered_map<size_t, Sums> items;
  each_label(
      [&](double, size_t item, double label) { ++items[item].count, items[item].sum += label; });
  std::map<std::pair<double, size_t>, Sums> cells;
  each_label([&](double date, size_t item, double label) {
    const double luck = label - items[item].sum / items[item].count;
    Sums& cell = cells[{date, item}];
    cell = {cell.count + 1, cell.sum + luck, cell.squares + luck * luck};
  });
  double products = 0;
  double pairs = 0;
  for (const Sums& cell : std::views::values(cells)) {
    products += cell.sum * cell.sum - cell.squares;
    pairs += cell.count * (cell.count - 1);
  }
  return products / std::max(pairs, 1.0);
}

// Whether a category settles the date, as a shop does its day of opening. Folds by such a date
// would judge the model on shops that it has never seen.
bool belongs_to_a_category(const SharedDates& found, const Table& table, const Schema& schema,
                           const DecisionRows& rows) {
  if (named(found.column, {"date", "day", "time", "timestamp", "datetime"})) return false;
  return std::ranges::any_of(schema.features, [&](const FeatureCoding& coding) {
    if (coding.kind != ColumnKind::category || coding.column == found.column) return false;
    const size_t j = table.column(coding.column);
    std::unordered_map<std::string_view, double> date_of;
    return std::ranges::all_of(index_range(0, found.dates.size()), [&](size_t i) {
      const auto level = table.text(rows.source[rows.data.first_row(i)], j);
      return date_of.try_emplace(level, found.dates[i]).first->second == found.dates[i];
    });
  });
}

}  // namespace

std::optional<SharedDates> SharedDates::find(const Table& table, const Schema& schema,
                                             const DecisionRows& rows) {
  std::vector<bool> target(table.names().size());
  for (const auto& name : schema.targets) {
    if (const auto j = table.find(name)) target[*j] = true;
  }
  std::vector<SharedDates> all;
  for (size_t j = 0; j < target.size(); ++j) {
    auto found = target[j] ? std::nullopt : of_column(table, j, rows);
    if (found && !belongs_to_a_category(*found, table, schema, rows)) {
      all.push_back(std::move(*found));
    }
  }
  if (auto found = of_parts(table, rows)) all.push_back(std::move(*found));
  if (all.size() <= 1) return all.empty() ? std::nullopt : std::optional(std::move(all[0]));
  std::vector<double> luck;
  for (const SharedDates& one : all) luck.push_back(shared_luck(one, rows.data));
  return std::move(all[std::ranges::max_element(luck) - luck.begin()]);
}

}  // namespace pllf
