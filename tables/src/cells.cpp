#include "pllf/cells.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <iomanip>

#include "pllf/error.hpp"
#include "pllf/names.hpp"
#include "pllf/parameters.hpp"

namespace pllf {

bool is_missing(std::string_view text) {
  constexpr std::array<std::string_view, 15> kSpellings{"na",  "n/a", "n.a.",   "#n/a", "<na>",
                                                        "nan", "nat", "null",   "none", "\\n",
                                                        "-",   "--",  "\u2014", "?",    "."};
  if (text.empty()) return true;
  if (text.size() > 4 || std::isdigit(static_cast<unsigned char>(text.back())) != 0) return false;
  return std::ranges::count(kSpellings, fold(text)) > 0;
}

ColumnKind kind_of(const Table& table, size_t column) {
  if (table.holds_categories(column)) return ColumnKind::category;
  constexpr size_t kSample = 1000;
  // Dates that are stored as numbers have six digits or more, and making text takes long.
  const auto no_date = [](double x) { return x < 1e5 || x != std::floor(x); };
  const bool named = names_dates(table.names()[column]);
  if (table.holds_numbers(column)) {
    auto head = table.numbers(column, kSample);
    std::erase_if(head, [](double x) { return std::isnan(x); });
    if (named && !head.empty() && std::ranges::all_of(head, is_serial_date)) {
      return ColumnKind::date;
    }
    if (head.empty() || std::ranges::any_of(head, no_date) ||
        !looks_like_date(concat(std::fixed, std::setprecision(0), head[0]), table)) {
      return ColumnKind::number;
    }
  }
  size_t present = 0;
  size_t numbers = 0;
  size_t dates = 0;
  size_t clocks = 0;
  size_t serials = 0;
  bool says_none = false;
  const size_t stride = table.rows() / kSample + 1;
  // The later passes matter only to a column that is mostly empty.
  for (size_t pass = 0; pass < stride && present < kSample / 10; ++pass) {
    for (size_t row = pass; row < table.rows(); row += stride) {
      const auto text = table.text(row, column);
      says_none = says_none || (text.size() == 4 && fold(text) == "none");
      if (is_missing(text)) continue;
      ++present;
      const bool number = looks_like_number(text);
      const bool date = looks_like_date(text, table);
      double days = 0;
      serials +=
          named && from_text(text.substr(0, text.find(',')), days) && is_serial_date(days) ? 1 : 0;
      dates += date ? 1 : 0;
      clocks += !number && parse_clock(text) ? 1 : 0;
      numbers += number && !date ? 1 : 0;
    }
  }
  if (2 * dates > present || (serials > 0 && serials == numbers && 2 * numbers > present)) {
    return ColumnKind::date;
  }
  if (2 * clocks > present) return ColumnKind::clock;
  return 2 * numbers > present || (present == 0 && !says_none) ? ColumnKind::number
                                                               : ColumnKind::category;
}

}  // namespace pllf
