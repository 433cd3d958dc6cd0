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
bool looks_like_date(std::string_view text, const Spelling& spelling);

/// NaN where missing. An infinite number is an error. `remedy` ends the message about a word.
std::vector<double> read_numbers(const Table& table, size_t column,
                                 std::string_view remedy = "correct it or leave the cell empty");
/// The same, where a missing number is an error too.
std::vector<double> read_required_numbers(const Table& table, size_t column);

struct Dates {
  std::vector<double> seconds;  ///< Since 1970, or NaN.
  std::string format;
};
/// `usual` is the format to take if the column fits several.
Dates read_dates(const Table& table, size_t column, const std::string& usual = {});

/// Hours since midnight, of a time of day such as 7:30 or 7:30:15 PM.
std::optional<double> parse_clock(std::string_view text);
/// NaN where missing.
std::vector<double> read_clock(const Table& table, size_t column);

enum class ColumnKind : unsigned char { number, category, date, clock };
/// What most of the column's values are, so that a stray word does not turn numbers into
/// categories.
ColumnKind kind_of(const Table& table, size_t column);

}  // namespace pllf
