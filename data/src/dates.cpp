#include <arrow/util/value_parsing.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "pllf/cells.hpp"
#include "pllf/error.hpp"
#include "pllf/names.hpp"

namespace pllf {
namespace {

constexpr auto kIso = "%Y-%m-%d";

std::vector<std::string> formats(const Spelling& spelling) {
  if (!spelling.date_format.empty()) return {spelling.date_format, kIso};
  return {kIso,        "%Y/%m/%d",     "%Y.%m.%d",      "%d.%m.%Y", "%d/%m/%Y",
          "%m/%d/%Y",  "%d-%m-%Y",     "%m-%d-%Y",      "%d.%m.%y", "%d/%m/%y",
          "%m/%d/%y",  "%d %b %Y",     "%d-%b-%Y",      "%d-%b-%y", "%b %d %Y",
          "%b %d, %Y", "%a, %d %b %Y", "%a, %b %d, %Y", "%Y-%m"};
}

// Seconds since 1970, of a date in this format with or without a time of day.
std::optional<double> parse(std::string_view text, const std::string& format) {
  int64_t ticks = 0;
  if (format == kIso && arrow::internal::ParseTimestampISO8601(text.data(), text.size(),
                                                               arrow::TimeUnit::NANO, &ticks)) {
    return static_cast<double>(ticks / 1000) / 1e6;  // NOLINT(bugprone-integer-division)
  }
  for (const char* time : {"", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"}) {
    if (!arrow::internal::ParseTimestampStrptime(text.data(), text.size(), (format + time).c_str(),
                                                 false, false, arrow::TimeUnit::SECOND, &ticks)) {
      continue;
    }
    // %Y also takes two digits, so this keeps to the years from about 1700 to 2250.
    if (std::abs(ticks) < 8'800'000'000) return static_cast<double>(ticks);
  }
  return std::nullopt;
}

// The column's values up to the first that does not fit the format.
std::vector<double> parse_column(const Table& table, size_t column, const std::string& format) {
  std::vector<double> seconds;
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto text = table.text(row, column);
    if (is_missing(text)) {
      seconds.push_back(std::numeric_limits<double>::quiet_NaN());
    } else if (row > 0 && text == table.text(row - 1, column)) {
      seconds.push_back(seconds.back());
    } else if (const auto value = parse(text, format)) {
      seconds.push_back(*value);
    } else {
      break;
    }
  }
  return seconds;
}

}  // namespace

bool looks_like_date(std::string_view text, const Spelling& spelling) {
  return text.size() >= 6 && text.find_first_of("0123456789") != std::string_view::npos &&
         std::ranges::any_of(formats(spelling),
                             [&](auto& format) { return parse(text, format).has_value(); });
}

std::optional<double> parse_clock(std::string_view text) {
  if (text.size() > 20 || text.find(':') > 2) return std::nullopt;
  const auto seconds = parse(concat("1970-01-01 ", text), kIso);
  return seconds ? std::optional(*seconds / 3600) : std::nullopt;
}

std::vector<double> read_clock(const Table& table, size_t column) {
  std::vector hours(table.rows(), std::numeric_limits<double>::quiet_NaN());
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto text = table.text(row, column);
    if (is_missing(text)) continue;
    const auto value = text == "24:00" ? 24 : parse_clock(text);
    if (!value) {
      fail(table.where(row, column), ": \"", shortened(text),
           "\" is not a time of day; correct it, or tune with --categorical");
    }
    hours[row] = *value;
  }
  return hours;
}

Dates read_dates(const Table& table, size_t column, const std::string& usual) {
  std::string& settled = table.settled(column).date_format;
  const auto settle = [&](const Dates& dates) {
    if (std::ranges::any_of(dates.seconds, [](double s) { return !std::isnan(s); })) {
      settled = dates.format;
    }
    return dates;
  };
  if (settled.empty() && !usual.empty() && table.spelling().date_format.empty()) {
    const Dates dates{parse_column(table, column, usual), usual};
    if (dates.seconds.size() == table.rows()) return settle(dates);
  }
  Dates best;
  for (const auto& format : settled.empty() ? formats(table.spelling()) : std::vector{settled}) {
    auto seconds = parse_column(table, column, format);
    const bool both_fit = seconds.size() == table.rows() && best.seconds.size() == table.rows();
    for (size_t row = 0; both_fit && table.spelling().date_format.empty() && row < table.rows();
         ++row) {
      if (!(std::abs(seconds[row] - best.seconds[row]) > 0)) continue;
      fail(table.where(row, column), ": \"", table.text(row, column),
           "\" could be two dates; pass --date-format ", best.format, " or --date-format ", format);
    }
    if (seconds.size() > best.seconds.size()) best = {std::move(seconds), format};
  }
  if (const size_t row = best.seconds.size(); row < table.rows()) {
    fail(table.where(row, column), ": \"", shortened(table.text(row, column)), "\" is not a date",
         row > 0 || !settled.empty() ? " like those above it" : "",
         "; correct it, or pass --date-format");
  }
  return settle(best);
}

}  // namespace pllf
