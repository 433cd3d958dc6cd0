#include "pllf/shared_dates.hpp"

#include <cmath>
#include <limits>
#include <unordered_map>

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
  // The date that joins the most rows is the safest, among those that leave enough to judge by.
  const auto merit = [](const SharedDates& one) {
    const auto distinct = static_cast<double>(one.distinct);
    return one.distinct >= kFewestDecisions ? std::pair(1, -distinct) : std::pair(0, distinct);
  };
  std::vector<bool> target(table.names().size());
  for (const auto& name : schema.targets) {
    if (const auto j = table.find(name)) target[*j] = true;
  }
  std::optional<SharedDates> best;
  for (size_t j = 0; j < target.size(); ++j) {
    auto found = target[j] ? std::nullopt : of_column(table, j, rows);
    if (!found || belongs_to_a_category(*found, table, schema, rows)) continue;
    if (!best || merit(*found) > merit(*best)) best = std::move(found);
  }
  return best;
}

}  // namespace pllf
