#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pllf/table.hpp"

/// The meaning of a table's text. Each reader throws an `Error` that names the row and the value.
namespace pllf {

/// Empty, or NA, N/A, NaN, null, - and the like.
bool is_missing(std::string_view text);

/// Whether it is a number in any common spelling, such as 1,5 or $1,200 or 12%.
bool looks_like_number(std::string_view text);
/// In any common format, or one that the table was given. Eight bare digits count if they fit.
bool looks_like_date(std::string_view text, const Table& table);

/// Whether a spreadsheet would show it as a date from 1968 to 2064.
inline bool is_serial_date(double number) { return number > 25'000 && number < 60'000; }
/// Whether a column's name says that it holds dates, whatever their spelling.
bool names_dates(std::string_view column);

/// What follows the number in nine of ten of the column's values, such as km; or nothing.
std::string unit_of(const Table& table, size_t column);

/// NaN where missing. An infinite number is an error. `remedy` ends the message about a word. A
/// number may be followed by the `unit`.
std::vector<double> read_numbers(const Table& table, size_t column,
                                 std::string_view remedy = "correct it or leave the cell empty",
                                 std::string_view unit = {});
/// The same, where a missing number is an error too.
std::vector<double> read_required_numbers(const Table& table, size_t column);

/// A date or a time of day, in seconds since 1970 began, or NaN.
struct Stamp {
  static constexpr double kDay = 86'400;

  double utc() const { return clock - zone; }

  double clock;     ///< As its own clock shows it.
  double zone = 0;  ///< How far that is ahead of UTC.
};

struct Dates {
  std::vector<Stamp> stamps;
  std::string format;
};
/// `usual` is the format to take if the column fits several.
Dates read_dates(const Table& table, size_t column, const std::string& usual = {});
/// Refuses nothing: it takes the format that fits most, and what does not fit is missing.
std::vector<Stamp> skim_dates(const Table& table, size_t column);

/// A time of day, such as 7:30 or 7:30:15 PM, on the first day of 1970.
std::optional<Stamp> parse_clock(std::string_view text);
std::vector<Stamp> read_clock(const Table& table, size_t column);

enum class ColumnKind : unsigned char {
  number,
  category,
  date,
  clock,
  step,  ///< Numbers that the user says are the time. No column is that by its values.
};
/// What most of the column's values are, so that a stray word does not turn numbers into
/// categories.
ColumnKind kind_of(const Table& table, size_t column);

}  // namespace pllf
