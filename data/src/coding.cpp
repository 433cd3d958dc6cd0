#include "pllf/coding.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <limits>
#include <numbers>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "pllf/dataset.hpp"
#include "pllf/names.hpp"

namespace pllf {
namespace {

constexpr double kDay = 86'400;
constexpr auto kNumberRemedy =
    "correct it, leave the cell empty, or tune with --categorical if the column holds categories";

// Folded, and without a full stop at its end.
std::string level_of(std::string_view text) {
  auto level = fold(text);
  if (level.size() > 1 && level.ends_with('.') && !level.ends_with("..")) level.pop_back();
  return level;
}

std::set<std::string> categories(const Table& table, size_t column, size_t rows, size_t most) {
  std::unordered_set<std::string_view> spellings;
  std::set<std::string> levels;
  for (size_t row = 0; row < rows && levels.size() <= most; ++row) {
    const auto text = table.text(row, column);
    if (spellings.insert(text).second && (!is_missing(text) || fold(text) == "none")) {
      levels.insert(level_of(text));
    }
  }
  return levels;
}

// Its place among the levels, allowing for the other ways to write yes and no.
std::optional<size_t> find_level(const std::vector<std::string>& levels, std::string_view text) {
  std::vector spellings{fold(text), level_of(text)};
  for (const auto& same : {std::array{"true", "yes", "1"}, std::array{"false", "no", "0"}}) {
    if (levels.size() <= 2 && std::ranges::count(same, spellings[1]) > 0) {
      spellings.insert(spellings.end(), same.begin(), same.end());
    }
  }
  for (const auto& spelling : spellings) {
    const auto found = std::ranges::equal_range(levels, spelling);
    if (!found.empty()) return found.begin() - levels.begin();
  }
  return std::nullopt;
}

// Each row's place among the levels, or NaN. `unseen` is the first row of another category.
std::vector<double> read_levels(const Table& table, size_t column,
                                const std::vector<std::string>& levels,
                                std::optional<size_t>& unseen) {
  std::vector<double> values(table.rows());
  std::unordered_map<std::string_view, double> places;
  for (size_t row = 0; row < values.size(); ++row) {
    const auto [entry, fresh] = places.try_emplace(table.text(row, column));
    if (fresh) {
      const auto level = find_level(levels, entry->first);
      entry->second =
          level ? static_cast<double>(*level) : std::numeric_limits<double>::quiet_NaN();
      if (!level && !unseen && !is_missing(entry->first)) unseen = row;
    }
    values[row] = entry->second;
  }
  return values;
}

// Per level, its place in natural order as a share from 0 to 1.
std::vector<float> natural_places(const std::vector<std::string>& levels) {
  auto order = index_range(0, levels.size());
  std::ranges::sort(order, natural_less, [&](size_t k) -> auto& { return levels[k]; });
  std::vector<float> places(levels.size());
  for (size_t k = 0; k < order.size(); ++k) {
    places[order[k]] = static_cast<float>(k) / static_cast<float>(order.size());
  }
  return places;
}

// In the order of `feature_names`.
void write_calendar(double seconds, std::span<float> features) {
  using namespace std::chrono;
  std::ranges::fill(features, std::isnan(seconds) ? std::numeric_limits<float>::quiet_NaN() : 0);
  if (std::isnan(seconds)) return;
  const double whole_days = std::floor(seconds / kDay);
  const sys_days day{days(static_cast<int>(whole_days))};
  const year_month_day date(day);
  const auto since_new_year =
      static_cast<double>((day - sys_days(date.year() / January / 1)).count());
  const double season = 2 * std::numbers::pi * since_new_year / 365.25;
  features[weekday(day).iso_encoding() - 1] = 1;
  features[7] = static_cast<float>(static_cast<unsigned>(date.month()));
  features[8] = static_cast<float>(std::sin(season));
  features[9] = static_cast<float>(std::cos(season));
  if (features.size() > 10) features[10] = static_cast<float>((seconds - whole_days * kDay) / 3600);
}

bool numbers_the_rows(const std::string& name, std::vector<double> values) {
  if (!std::ranges::all_of(values, [](double x) { return x == std::floor(x); })) return false;
  const auto [least, most] = std::ranges::minmax(values);
  const bool named = name.ends_with("Id") || name.ends_with("ID") || matches("id", name) ||
                     matches("*[ _.-]id", name);
  if (!named && most - least != static_cast<double>(values.size() - 1)) return false;
  std::ranges::sort(values);
  return std::ranges::adjacent_find(values) == values.end();
}

}  // namespace

std::optional<FeatureCoding> FeatureCoding::fit(const Table& table, size_t column, ColumnKind kind,
                                                bool keep) {
  FeatureCoding coding{.column = table.names()[column], .kind = kind};
  keep = keep || table.rows() < 10;
  if (kind == ColumnKind::category) {
    // The first rows tell, so that a long column of names costs no memory.
    const size_t rows = std::min(table.rows(), 50 * kMostCategories);
    if (!keep && categories(table, column, rows, rows).size() * 10 > rows * 9) return std::nullopt;
    const auto levels = categories(table, column, table.rows(), kMostCategories);
    require(levels.size() <= kMostCategories, table.file(), ", column \"", coding.column,
            "\" has over ", kMostCategories,
            " categories; merge some, or leave it out with --ignore");
    coding.levels.assign(levels.begin(), levels.end());
  } else if (kind == ColumnKind::number) {
    auto values = read_numbers(table, column, kNumberRemedy);
    if (!keep && numbers_the_rows(coding.column, values)) return std::nullopt;
    std::erase_if(values, [](double x) { return std::isnan(x); });
    if (values.empty()) return coding;
    const auto [least, most] = std::ranges::minmax(values);
    if (most - least < 1e-3 * std::abs(least)) coding.offset = least;
  } else if (kind == ColumnKind::date) {
    const auto dates = read_dates(table, column);
    coding.date_format = dates.format;
    coding.has_hours = std::ranges::any_of(
        dates.seconds, [](double s) { return std::abs(std::fmod(s, kDay)) > 0; });
  }
  return coding;
}

std::vector<std::string> FeatureCoding::feature_names() const {
  if (kind == ColumnKind::number || kind == ColumnKind::clock) return {column};
  std::vector<std::string> names;
  for (const auto& level : levels) names.push_back(column + "=" + level);
  if (has_order) names.push_back(column + ":order");
  if (kind == ColumnKind::category) return names;
  for (const char* part : {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday",
                           "sunday", "month", "season_sin", "season_cos"}) {
    names.push_back(column + ":" + part);
  }
  if (has_hours) names.push_back(column + ":hour");
  return names;
}

std::string FeatureCoding::write(const Table& table, std::span<const size_t> rows,
                                 Matrix<float>& features, size_t first) const {
  const size_t source = table.column(column);
  std::vector<double> values;  // NaN where missing.
  std::optional<size_t> unseen;
  if (kind == ColumnKind::date) {
    values = read_dates(table, source, date_format).seconds;
    const size_t width = feature_names().size();
    for (size_t i = 0; i < rows.size(); ++i) {
      write_calendar(values[rows[i]], features.row(i).subspan(first, width));
    }
  } else if (kind != ColumnKind::category) {
    values = kind == ColumnKind::clock ? read_clock(table, source)
                                       : read_numbers(table, source, kNumberRemedy);
    for (size_t i = 0; i < rows.size(); ++i) {
      features(i, first) = static_cast<float>(values[rows[i]] - offset);
    }
  } else {
    values = read_levels(table, source, levels, unseen);
    const auto places = has_order ? natural_places(levels) : std::vector<float>();
    for (size_t i = 0; i < rows.size(); ++i) {
      const bool known = !std::isnan(values[rows[i]]);
      const size_t level = known ? static_cast<size_t>(values[rows[i]]) : 0;
      if (known) features(i, first + level) = 1;
      if (has_order) {
        features(i, first + levels.size()) =
            known ? places[level] : std::numeric_limits<float>::quiet_NaN();
      }
    }
  }

  if (unseen) {
    const auto text = shortened(table.text(*unseen, source));
    return concat(table.where(*unseen, source), ": \"", text,
                  "\" was not in the training table, so it counts as no category",
                  suggest(levels, text));
  }
  if (values.size() == 1 || !std::ranges::all_of(values, [](double x) { return std::isnan(x); })) {
    return {};
  }
  return concat(table.where(0, source), ": it is empty down to row ", table.line(table.rows() - 1));
}

}  // namespace pllf
