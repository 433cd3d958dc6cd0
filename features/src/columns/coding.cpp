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
#include "pllf/parameters.hpp"

namespace pllf {
namespace {

constexpr double kDay = Stamp::kDay;
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr auto kNumberRemedy =
    "correct it, leave the cell empty, or tune with --categorical if the column holds categories";

// A data frame writes 1027 as 1027.0 once its column has a gap.
std::string level_of(std::string_view text) {
  std::string level = fold_value(text);
  const size_t point = level.find_first_not_of("0123456789", level.starts_with('-') ? 1 : 0);
  if (point > 0 && point != std::string::npos && level.substr(point) == ".0") level.resize(point);
  return level;
}

std::set<std::string> categories(const Table& table, size_t column, size_t most) {
  std::unordered_set<std::string_view> spellings;
  std::set<std::string> levels;
  for (size_t row = 0; row < table.rows() && levels.size() <= most; ++row) {
    const auto text = table.text(row, column);
    if (spellings.insert(text).second && (!is_missing(text) || fold(text) == "none")) {
      levels.insert(level_of(text));
    }
  }
  return levels;
}

// Its place among the levels, allowing for the other ways to write yes and no.
std::optional<size_t> find_level(const std::vector<std::string>& levels, std::string_view text) {
  std::vector spellings{fold(text), fold_value(text), level_of(text), level_of(text) + ".0"};
  for (const auto& same : {std::array{"true", "yes", "1"}, std::array{"false", "no", "0"}}) {
    if (levels.size() <= 2 && std::ranges::count(same, spellings[2]) > 0) {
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
std::vector<double> read_levels(const Table& table, size_t column, const FeatureCoding& coding,
                                std::optional<size_t>& unseen) {
  std::vector<double> values(table.rows());
  std::unordered_map<std::string_view, double> places;
  for (size_t row = 0; row < values.size(); ++row) {
    const auto [entry, fresh] = places.try_emplace(table.text(row, column));
    if (fresh) {
      std::string text(entry->first);
      if (double seconds = 0;
          coding.raw_times && table.ticks_per_second(column) && from_text(text, seconds)) {
        text = to_text(std::llround(seconds * *table.ticks_per_second(column)));
      }
      const auto level = find_level(coding.levels, text);
      entry->second = level ? static_cast<double>(*level) : kNaN;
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

// From -1 at the first training time to 0 at the last. Never being positive in training, it is
// given no log.
float trend(const FeatureCoding& coding, double time) {
  const auto [first, last] = coding.range;
  return static_cast<float>(std::clamp((time - last) / (last - first), -2.0, coding.trend_limit));
}

// In the order of `feature_names`.
void write_calendar(const FeatureCoding& coding, double time, std::span<float> features) {
  using namespace std::chrono;
  std::ranges::fill(features, std::isnan(time) ? static_cast<float>(kNaN) : 0);
  if (std::isnan(time)) return;
  const double whole_days = std::floor(time / kDay);
  const sys_days day{days(static_cast<int>(whole_days))};
  const year_month_day date(day);
  const auto since_new_year =
      static_cast<double>((day - sys_days(date.year() / January / 1)).count());
  const double season = 2 * std::numbers::pi * since_new_year / 365.25;
  features[weekday(day).iso_encoding() - 1] = 1;
  auto next = features.begin() + 7;
  if (coding.has_month) *next++ = static_cast<float>(static_cast<unsigned>(date.month()));
  if (coding.has_season) {
    *next++ = static_cast<float>(std::sin(season));
    *next++ = static_cast<float>(std::cos(season));
  }
  if (coding.has_hours) *next++ = static_cast<float>((time - whole_days * kDay) / 3600);
  if (coding.has_trend()) *next = trend(coding, time / kDay);
}

std::vector<double> seconds_of(const FeatureCoding& coding, std::span<const Stamp> stamps) {
  std::vector<double> seconds(stamps.size());
  std::ranges::transform(stamps, seconds.begin(),
                         [&](Stamp stamp) { return coding.raw_times ? stamp.utc() : stamp.clock; });
  return seconds;
}

void fit_range(FeatureCoding& coding, std::vector<double> values, double per_unit = 1) {
  std::erase_if(values, [](double x) { return std::isnan(x); });
  coding.empty = values.empty();
  if (coding.empty) return;
  for (size_t i = 1; i < values.size(); ++i) coding.variety += values[i] != values[i - 1] ? 1 : 0;
  if (coding.kind != ColumnKind::clock) {
    // One mistyped year would otherwise squeeze all the other rows into a sliver of the trend, and
    // one 9999 would flatten a linear model's slope.
    const bool time = coding.kind != ColumnKind::number;
    const auto few = static_cast<std::ptrdiff_t>(
        values.size() >= kFewestDecisions ? 1 + values.size() / (time ? 100 : 500) : 0);
    std::ranges::nth_element(values, values.begin() + few);
    const double low = values[few];
    std::ranges::nth_element(values, values.end() - 1 - few);
    const double high = *(values.end() - 1 - few);
    const double reach = (high - low) * (time ? 0.5 : 10);
    if (reach > 0) {
      std::erase_if(values, [&](double x) { return x < low - reach || x > high + reach; });
    }
  }
  const auto [least, most] = std::ranges::minmax(values);
  coding.range = {least / per_unit, most / per_unit};
}

// Takes a feature from training rows whose value is outside the range, and names the first.
std::string blank_strays(const FeatureCoding& coding, const Table& table,
                         std::span<const double> times, std::span<const size_t> rows,
                         Matrix<float>& features, size_t feature) {
  const double per_unit = coding.kind == ColumnKind::date ? kDay : 1;
  std::optional<size_t> stray;
  for (size_t i = 0; i < rows.size(); ++i) {
    const double time = times[rows[i]] / per_unit;
    if (std::isnan(time) || (time >= coding.range[0] && time <= coding.range[1])) continue;
    features(i, feature) = static_cast<float>(kNaN);
    stray = std::min(stray.value_or(rows[i]), rows[i]);
  }
  if (!stray) return {};
  const size_t column = table.column(coding.column);
  return concat(table.where(*stray, column), ": \"", shortened(table.text(*stray, column)),
                coding.kind == ColumnKind::number
                    ? "\" lies far from the other values, so it counts as a gap"
                    : "\" lies far from the other times, so it has no part in the trend",
                "; correct it if it is mistyped.");
}

// Such a value is more likely a code for a gap, or in another unit, than a measurement.
std::string far_value(const FeatureCoding& coding, const Table& table, size_t column,
                      std::span<const double> values) {
  const auto [least, most] = coding.range;
  const double reach = 3 * (most - least);
  const auto far = std::ranges::find_if(
      values, [&](double x) { return reach > 0 && (x < least - reach || x > most + reach); });
  if (far == values.end()) return {};
  return concat(table.where(far - values.begin(), column), ": ", *far,
                " is far outside the training table's range of ", least, " to ", most,
                "; if it stands for a gap, leave the cell empty");
}

bool named_as_id(const std::string& name) {
  return name.ends_with("Id") || name.ends_with("ID") || matches("id", name) ||
         matches("*[ _.-]id", name);
}

// Such as week_id, whose later values are new, and whose order matters.
bool named_as_time(const std::string& name) {
  return std::ranges::any_of(
      std::array{"*time*", "*date*", "*day*", "*week*", "*month*", "*period*"},
      [&](const char* pattern) { return matches(pattern, name); });
}

bool whole(std::span<const double> values) {
  return std::ranges::all_of(values, [](double x) { return std::isnan(x) || x == std::floor(x); });
}

// By their hashes, so that a long column of names costs little memory.
size_t count_spellings(const Table& table, size_t column) {
  std::unordered_set<size_t> hashes;
  for (size_t row = 0; row < table.rows() && hashes.size() <= FeatureCoding::kMostCategories;
       ++row) {
    if (!is_missing(table.text(row, column))) {
      hashes.insert(std::hash<std::string_view>()(table.text(row, column)));
    }
  }
  return hashes.size();
}

bool names_the_rows(const Table& table, size_t column) {
  const size_t count = count_spellings(table, column);
  return count * 10 > table.rows() * 9 || count > FeatureCoding::kMostCategories;
}

bool numbers_the_rows(const std::string& name, std::vector<double> values) {
  if (!whole(values) || std::ranges::any_of(values, [](double x) { return std::isnan(x); })) {
    return false;
  }
  const auto [least, most] = std::ranges::minmax(values);
  if (!named_as_id(name) && most - least != static_cast<double>(values.size() - 1)) return false;
  std::ranges::sort(values);
  return std::ranges::adjacent_find(values) == values.end();
}

}  // namespace

std::optional<FeatureCoding> FeatureCoding::fit(const Table& table, size_t column,
                                                const Wishes& wishes) {
  using enum ColumnKind;
  // Fewer values with a unit, such as 1 to 5 rooms, do well as categories.
  constexpr size_t kFewValues = 12;
  FeatureCoding coding{.column = table.names()[column],
                       .kind = wishes.kind ? *wishes.kind : kind_of(table, column)};
  const bool keep = wishes.keep || table.rows() < 10;
  if (coding.kind == category && !wishes.kind && !table.holds_categories(column) &&
      !unit_of(table, column).empty() &&
      categories(table, column, kFewValues).size() > kFewValues) {
    coding.kind = number;
  }
  // A search gives fewer their own indicators. No model could tell more apart by their size.
  constexpr size_t kFewIds = 50;
  if (coding.kind == number && !wishes.kind && named_as_id(coding.column) &&
      !named_as_time(coding.column) && count_spellings(table, column) > kFewIds &&
      !names_the_rows(table, column) &&
      whole(read_numbers(table, column, kNumberRemedy, unit_of(table, column)))) {
    coding.kind = category;
  }
  if (coding.kind == category) {
    if (!keep && names_the_rows(table, column)) return std::nullopt;
    const auto levels = categories(table, column, kMostCategories);
    require(levels.size() <= kMostCategories, table.file(), ", column \"", coding.column,
            "\" has over ", kMostCategories,
            " categories; merge some, or leave it out with --ignore");
    coding.levels.assign(levels.begin(), levels.end());
    coding.numbered = levels.size() > wishes.most_indicators;
    coding.empty = levels.empty();
    std::string_view last;
    for (size_t row = 0; row < table.rows(); ++row) {
      const auto text = table.text(row, column);
      if (text.empty()) continue;
      coding.variety += !last.empty() && text != last ? 1 : 0;
      last = text;
    }
  } else if (coding.kind == date) {
    const auto dates = read_dates(table, column, wishes.date_format);
    const auto seconds = seconds_of(coding, dates.stamps);
    coding.date_format = dates.format;
    coding.has_hours =
        std::ranges::any_of(seconds, [](double s) { return std::abs(std::fmod(s, kDay)) > 0; });
    fit_range(coding, seconds, kDay);
    // In a shorter history these only mimic the trend, and then turn back where it goes on.
    coding.has_season = coding.range[1] - coding.range[0] >= 240;
    coding.has_month = coding.range[1] - coding.range[0] >= 540;
  } else if (coding.kind == clock) {
    fit_range(coding, seconds_of(coding, read_clock(table, column)), 3600);
  } else {
    coding.unit = unit_of(table, column);
    auto values = read_numbers(table, column, kNumberRemedy, coding.unit);
    if (!keep && coding.unit.empty() && numbers_the_rows(coding.column, values)) {
      return std::nullopt;
    }
    fit_range(coding, std::move(values));
    const auto [least, most] = coding.range;
    if (coding.kind == number && most - least < 1e-3 * std::abs(least)) coding.offset = least;
  }
  coding.variety /= static_cast<double>(table.rows());
  return coding;
}

bool FeatureCoding::has_trend() const {
  return (kind == ColumnKind::date || kind == ColumnKind::step) && range[1] > range[0];
}

std::vector<std::string> FeatureCoding::feature_names() const {
  if (kind == ColumnKind::number || kind == ColumnKind::clock) return {column};
  std::vector<std::string> names;
  for (size_t k = 0; k < levels.size() && !numbered; ++k) names.push_back(column + "=" + levels[k]);
  const auto add = [&](bool wanted, std::initializer_list<const char*> parts) {
    for (const char* part : parts) {
      if (wanted) names.push_back(column + ":" + part);
    }
  };
  add(numbered, {"category"});
  add(has_order, {"order"});
  add(kind == ColumnKind::date,
      {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
  add(has_month, {"month"});
  add(has_season, {"season_sin", "season_cos"});
  add(has_hours, {"hour"});
  add(has_trend(), {"trend"});
  return names;
}

std::string FeatureCoding::write(const Table& table, std::span<const size_t> rows,
                                 Matrix<float>& features, size_t first, bool training) const {
  if (empty) return {};
  if (optional() && !table.find(column)) {
    return concat(table.file(), " has no column \"", column,
                  "\", so its rows count as of the last training time");
  }
  const size_t source = table.column(column);
  std::vector<double> values;  // NaN where missing.
  std::optional<size_t> unseen;
  const auto write_each = [&](auto code) {
    for (size_t i = 0; i < rows.size(); ++i) {
      features(i, first) = static_cast<float>(code(values[rows[i]]));
    }
  };
  if (kind == ColumnKind::date) {
    values = seconds_of(*this, read_dates(table, source, date_format).stamps);
    const size_t width = feature_names().size();
    for (size_t i = 0; i < rows.size(); ++i) {
      write_calendar(*this, values[rows[i]], features.row(i).subspan(first, width));
    }
  } else if (kind == ColumnKind::clock) {
    values = seconds_of(*this, read_clock(table, source));
    write_each([](double seconds) { return seconds / 3600; });
  } else if (kind == ColumnKind::step) {
    values = read_numbers(table, source);
    if (has_trend()) {
      write_each([&](double step) { return std::isnan(step) ? 0 : trend(*this, step); });
    }
  } else if (kind == ColumnKind::number) {
    values = read_numbers(table, source, kNumberRemedy, unit);
    write_each([&](double x) { return x - offset; });
    if (training) return blank_strays(*this, table, values, rows, features, first);
    if (auto notice = far_value(*this, table, source, values); !notice.empty()) return notice;
  } else {
    values = read_levels(table, source, *this, unseen);
    const auto places = has_order ? natural_places(levels) : std::vector<float>();
    for (size_t i = 0; i < rows.size(); ++i) {
      const bool known = !std::isnan(values[rows[i]]);
      const size_t level = known ? static_cast<size_t>(values[rows[i]]) : 0;
      if (numbered) features(i, first) = static_cast<float>(values[rows[i]]);
      if (known && !numbered) features(i, first + level) = 1;
      if (has_order) {
        features(i, first + (numbered ? 1 : levels.size())) =
            known ? places[level] : std::numeric_limits<float>::quiet_NaN();
      }
    }
  }

  if (training) {
    const size_t last = first + feature_names().size() - 1;
    return has_trend() ? blank_strays(*this, table, values, rows, features, last) : "";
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
