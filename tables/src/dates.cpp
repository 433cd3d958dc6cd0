#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ctime>
#include <limits>

#include "pllf/cells.hpp"
#include "pllf/error.hpp"
#include "pllf/names.hpp"
#include "pllf/parameters.hpp"

namespace pllf {
namespace {

constexpr auto kIso = "%Y-%m-%d";
constexpr auto kCompact = "%Y%m%d";
constexpr auto kSerial = "serial";  // A spreadsheet's count of days since the end of 1899.
constexpr auto kIsoWeek = "%G-W%V";
constexpr Stamp kMissing{std::numeric_limits<double>::quiet_NaN()};

bool all_digits(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos;
}

// The format that the user gave, for this table or for the training table; or none.
const std::string& given_format(const Table& table) {
  const auto& own = table.spelling().date_format;
  return own.empty() ? table.usual().date_format : own;
}

std::vector<std::string> formats(const Table& table) {
  std::vector<std::string> all{kIso,        "%Y/%m/%d",     "%Y.%m.%d",      "%d.%m.%Y", "%d/%m/%Y",
                               "%m/%d/%Y",  "%d-%m-%Y",     "%m-%d-%Y",      "%d.%m.%y", "%d/%m/%y",
                               "%m/%d/%y",  "%d %b %Y",     "%d-%b-%Y",      "%d-%b-%y", "%b %d %Y",
                               "%b %d, %Y", "%a, %d %b %Y", "%a, %b %d, %Y", "%Y-%m",    kSerial,
                               kIsoWeek,    kCompact};
  if (!given_format(table).empty()) all.insert(all.begin(), given_format(table));
  return all;
}

// Removes the zone that follows a time of day, and returns its seconds ahead of UTC. Of a zone that
// is only named, such as CET, they are not known.
std::optional<double> take_zone(std::string_view& text) {
  const size_t time =
      std::min(text.find(':'), text.size() > 10 && text[10] == 'T' ? 10 : text.size());
  if (time == text.size()) return std::nullopt;
  const size_t whole = text.size();
  if (text.ends_with(']')) text = text.substr(0, text.rfind('['));
  double zone = 0;
  if (const size_t sign = text.find_first_of("+-", time); sign != std::string_view::npos) {
    std::string digits(text.substr(sign + 1));
    if (digits.size() == 5 && digits[2] == ':') digits.erase(2, 1);
    if (digits.size() == 2) digits += "00";
    if (digits.size() != 4 || !all_digits(digits)) return std::nullopt;
    zone = 3600.0 * std::stoi(digits.substr(0, 2)) + 60.0 * std::stoi(digits.substr(2));
    if (text[sign] == '-') zone = -zone;
    text = trim(text.substr(0, sign));
  }
  const size_t word = text.find_last_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") + 1;
  const auto name = text.substr(word);
  if (name == "Z" || name == "UTC" || (name.size() >= 3 && name.ends_with('T'))) {
    text = trim(text.substr(0, word));
  }
  return text.size() < whole ? std::optional(zone) : std::nullopt;
}

// %Y also takes two digits, so this keeps to the years from 1678 to 2262.
std::optional<double> seconds_since_1970(const std::tm& fields) {
  using namespace std::chrono;
  const auto date = year(1900 + fields.tm_year) / (fields.tm_mon + 1) / fields.tm_mday;
  if (!date.ok() || date.year() < 1678y || date.year() > 2262y) return std::nullopt;
  return Stamp::kDay * static_cast<double>(sys_days(date).time_since_epoch().count()) +
         3600.0 * fields.tm_hour + 60.0 * fields.tm_min + fields.tm_sec;
}

// 2024-01-31T07:30:15.25, or any start of that from the day on. It is the commonest form by far,
// and strptime is slow and takes no fractions.
std::optional<double> parse_iso(std::string_view text) {
  constexpr std::string_view kForm = "0000-00-00 00:00:00";
  const auto fixed = text.substr(0, kForm.size());
  const auto fits = [](char c, char form) {
    return form == '0' ? c >= '0' && c <= '9' : c == form || (form == ' ' && c == 'T');
  };
  double fraction = 0;
  if (fixed.size() < 10 || fixed.size() % 3 != 1 ||
      !std::ranges::equal(fixed, kForm.substr(0, fixed.size()), fits) ||
      (text.size() > fixed.size() &&
       (text[fixed.size()] != '.' || !from_text(text.substr(fixed.size()), fraction)))) {
    return std::nullopt;
  }
  const auto two = [&](size_t at) {
    return at < fixed.size() ? 10 * (text[at] - '0') + text[at + 1] - '0' : 0;
  };
  const std::tm fields{.tm_sec = two(17),
                       .tm_min = two(14),
                       .tm_hour = two(11),
                       .tm_mday = two(8),
                       .tm_mon = two(5) - 1,
                       .tm_year = 100 * two(0) + two(2) - 1900};
  const auto seconds = seconds_since_1970(fields);
  if (!seconds || fields.tm_hour > 23 || fields.tm_min > 59 || fields.tm_sec > 60) {
    return std::nullopt;
  }
  return *seconds + fraction;
}

// The Monday of a week such as 2024-W07, which strptime reads but does not work out.
std::optional<Stamp> parse_week(std::string_view text) {
  using namespace std::chrono;
  int number = 0;
  int week = 0;
  if (text.size() != 8 || text.substr(4, 2) != "-W" || !from_text(text.substr(0, 4), number) ||
      !from_text(text.substr(6), week) || week < 1 || week > 53) {
    return std::nullopt;
  }
  const sys_days in_first_week = year(number) / January / 4;
  const sys_days monday = in_first_week - (weekday(in_first_week) - Monday) + weeks(week - 1);
  return Stamp{Stamp::kDay * static_cast<double>(monday.time_since_epoch().count())};
}

// Of a date in this format, with or without a time of day.
std::optional<Stamp> parse(std::string_view text, std::string format) {
  if (format == kSerial) {
    std::string number(text);
    std::ranges::replace(number, ',', '.');
    double days = 0;
    if (!from_text(number, days) || !is_serial_date(days)) return std::nullopt;
    return Stamp{std::round((days - 25'569) * Stamp::kDay)};
  }
  if (format == kIsoWeek) return parse_week(text);
  if (format == kCompact) {  // Which strptime would also find in shorter numbers.
    if (text.ends_with(".0")) text.remove_suffix(2);
    if (text.size() < 8 || !all_digits(text.substr(0, 8)) || text < "1900" || text > "2101") {
      return std::nullopt;
    }
  }
  auto local = text;
  const auto zone = take_zone(local);
  if (const size_t mark = std::min(format.find("%z"), format.find("%Z"));
      zone && mark < format.size()) {
    format = trim(format.erase(mark, 2));
  }
  if (const auto seconds = format == kIso ? parse_iso(local) : std::nullopt) {
    return Stamp{*seconds, zone.value_or(0)};
  }
  // A format of the user's may spell the zone out, as a Z at its end does.
  for (const auto part : {local, text}) {
    const std::string whole(part);
    for (const char* time : {"", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"}) {
      std::tm fields{.tm_mday = 1};
      const char* end = strptime(whole.c_str(), (format + time).c_str(), &fields);
      if (end == nullptr || *end != 0) continue;
      if (const auto seconds = seconds_since_1970(fields)) return Stamp{*seconds, zone.value_or(0)};
    }
    if (!zone) break;
  }
  return std::nullopt;
}

// The column's values up to the first that does not fit the format, unless that is to be missing.
std::vector<Stamp> parse_column(const Table& table, size_t column, const std::string& format,
                                bool lenient = false) {
  std::vector<Stamp> stamps;
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto text = table.text(row, column);
    if (row > 0 && text == table.text(row - 1, column)) {
      stamps.push_back(stamps.back());
      continue;
    }
    const auto value = is_missing(text) ? kMissing : parse(text, format);
    if (!value && !lenient) break;
    stamps.push_back(value.value_or(kMissing));
  }
  return stamps;
}

}  // namespace

bool names_dates(std::string_view column) {
  return std::ranges::any_of(std::array{"date", "day", "timestamp", "*[ _.-]date", "date[ _.-]*"},
                             [&](const char* glob) { return matches(glob, column); }) ||
         column.ends_with("Date");
}

bool looks_like_date(std::string_view text, const Table& table) {
  if (text.size() < 6 || text.find_first_of("0123456789") == std::string_view::npos) return false;
  if (looks_like_number(text)) {
    return parse(text, kCompact) ||
           (!given_format(table).empty() && parse(text, given_format(table)));
  }
  return std::ranges::any_of(formats(table), [&](auto& f) { return parse(text, f).has_value(); });
}

std::optional<Stamp> parse_clock(std::string_view text) {
  if (text.size() > 20 || text.find(':') > 2) return std::nullopt;
  return parse(concat("1970-01-01 ", text), kIso);
}

std::vector<Stamp> read_clock(const Table& table, size_t column) {
  std::vector stamps(table.rows(), kMissing);
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto text = table.text(row, column);
    if (is_missing(text)) continue;
    const auto value = text == "24:00" ? Stamp{Stamp::kDay} : parse_clock(text);
    if (!value) {
      fail(table.where(row, column), ": \"", shortened(text),
           "\" is not a time of day; correct it, or tune with --categorical");
    }
    stamps[row] = *value;
  }
  return stamps;
}

Dates read_dates(const Table& table, size_t column, const std::string& usual) {
  std::string& settled = table.settled(column).date_format;
  const auto settle = [&](const Dates& dates) {
    if (std::ranges::any_of(dates.stamps, [](Stamp s) { return !std::isnan(s.clock); })) {
      settled = dates.format;
    }
    return dates;
  };
  const std::string& given = table.spelling().date_format;
  const std::string& likely = usual.empty() ? table.usual().date_format : usual;
  if (settled.empty() && !likely.empty() && given.empty()) {
    const Dates dates{parse_column(table, column, likely), likely};
    if (dates.stamps.size() == table.rows()) return settle(dates);
  }
  auto tried = given.empty() ? formats(table) : std::vector<std::string>{given, kIso, kCompact};
  if (!settled.empty()) tried = {settled};
  Dates best;
  for (const auto& format : tried) {
    auto stamps = parse_column(table, column, format);
    const bool both_fit = stamps.size() == table.rows() && best.stamps.size() == table.rows();
    for (size_t row = 0; both_fit && given.empty() && row < table.rows(); ++row) {
      if (!(std::abs(stamps[row].clock - best.stamps[row].clock) > 0)) continue;
      fail(table.where(row, column), ": \"", table.text(row, column),
           "\" could be two dates; pass --date-format ", best.format, " or --date-format ", format);
    }
    if (stamps.size() > best.stamps.size()) best = {std::move(stamps), format};
  }
  if (const size_t row = best.stamps.size(); row < table.rows()) {
    fail(table.where(row, column), ": \"", shortened(table.text(row, column)), "\" is not a date",
         row > 0 || !settled.empty() ? " like those above it" : "",
         given.empty() ? "; correct it, or pass --date-format" : "; correct it or --date-format");
  }
  return settle(best);
}

std::vector<Stamp> skim_dates(const Table& table, size_t column) {
  const auto fits = [&](const std::string& format) {
    size_t count = 0;
    for (size_t row = 0; row < table.rows(); row += table.rows() / 200 + 1) {
      count += parse(table.text(row, column), format) ? 1 : 0;
    }
    return count;
  };
  const std::string& settled = table.settled(column).date_format;
  return parse_column(table, column,
                      settled.empty() ? std::ranges::max(formats(table), {}, fits) : settled, true);
}

}  // namespace pllf
