#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "pllf/cells.hpp"
#include "pllf/error.hpp"
#include "pllf/names.hpp"

namespace pllf {
namespace {

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument || end != text.end()) return std::nullopt;
  if (error == std::errc()) return value;
  const bool tiny =
      text.find("e-") != std::string_view::npos || text.find("E-") != std::string_view::npos;
  return tiny ? 0 : std::numeric_limits<double>::infinity();
}

bool strip(std::string_view& text, std::string_view mark, bool from_end) {
  if (from_end ? !text.ends_with(mark) : !text.starts_with(mark)) return false;
  text = trim(text.substr(from_end ? 0 : mark.size(), text.size() - mark.size()));
  return true;
}

// Removes a spreadsheet's signs and units, and returns the factor that they stand for.
double strip_decoration(std::string_view& text) {
  double factor = 1;
  if (text.ends_with(')') && strip(text, "(", false) && strip(text, ")", true)) factor = -1;
  if (strip(text, "-", false) || strip(text, "\u2212", false)) factor = -factor;
  strip(text, "+", false);
  for (const std::string_view currency : {"$", "\u20ac", "\u00a3", "\u00a5"}) {
    if (strip(text, currency, false) || strip(text, currency, true)) break;
  }
  return strip(text, "%", true) ? factor / 100 : factor;
}

// With this decimal mark. The other mark, a space or an apostrophe may set off groups of three.
std::optional<double> parse(std::string_view text, char decimal) {
  if (decimal == '.') {
    if (const auto plain = parse_plain(text)) return plain;
  }
  const double factor = strip_decoration(text);
  const std::array<std::string_view, 6> group_marks{
      decimal == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
  const auto digits = [](std::string_view s) {
    return std::min(s.find_first_not_of("0123456789"), s.size());
  };
  std::string plain(
      text.substr(0, text.starts_with('-') ? 1 + digits(text.substr(1)) : digits(text)));
  text.remove_prefix(plain.size());
  const bool may_group = !plain.empty() && plain.size() <= 3 && plain[0] != '0';
  for (const auto mark : group_marks) {
    while (may_group && text.starts_with(mark) && digits(text.substr(mark.size())) == 3) {
      plain += text.substr(mark.size(), 3);
      text.remove_prefix(mark.size() + 3);
    }
  }
  if (text.find(group_marks[0]) != std::string_view::npos) return std::nullopt;
  plain += text;
  std::ranges::replace(plain, decimal, '.');
  const auto value = parse_plain(plain);
  return value ? std::optional(factor * *value) : std::nullopt;
}

// Whether it has no mark, or is like 12.345. That is quicker to see than to parse it both ways.
bool plainly_either(std::string_view text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const size_t mark =
      std::ranges::find_if(text, [](char c) { return c == '.' || c == ','; }) - text.begin();
  return mark == text.size() ||
         (mark >= 1 && mark <= 3 && text.size() == mark + 4 && text[0] != '0' &&
          std::ranges::count_if(text, is_digit) + 1 == std::ssize(text));
}

// A cell's number, and the words after it.
std::pair<std::string_view, std::string_view> split_unit(std::string_view text) {
  const size_t end = std::min(text.find_first_not_of("0123456789.,+-' "), text.size());
  return {trim(text.substr(0, end)), text.substr(end)};
}

std::string_view without_unit(std::string_view text, std::string_view unit) {
  if (unit.empty()) return text;
  const auto [number, words] = split_unit(text);
  return !number.empty() && (words == unit || fold(words) == unit) ? number : text;
}

// The decimal mark that most of the column's telling numbers need, or 0 if it has none.
char needed_mark(const Table& table, size_t column, std::string_view unit = {}) {
  constexpr int kEnough = 50;
  int lead = 0;
  for (size_t row = 0; row < table.rows() && std::abs(lead) < kEnough; ++row) {
    const auto text = without_unit(table.text(row, column), unit);
    if (plainly_either(text)) continue;
    lead += static_cast<int>(parse(text, '.').has_value()) -
            static_cast<int>(parse(text, ',').has_value());
  }
  if (lead == 0) return 0;
  return lead > 0 ? '.' : ',';
}

const std::string& marks_in_use(const Table& table) {
  auto& marks = table.decimal_marks();
  if (marks) return *marks;
  marks.emplace();
  for (size_t column = 0; column < table.names().size(); ++column) {
    const char mark =
        table.holds_numbers(column) || !table.readable(column) ? '\0' : needed_mark(table, column);
    if (mark != 0 && marks->find(mark) == std::string::npos) *marks += mark;
  }
  return *marks;
}

char decimal_mark(const Table& table, size_t column, std::string_view unit) {
  if (table.spelling().decimal != 0) return table.spelling().decimal;
  char& settled = table.settled(column).decimal;
  if (settled == 0) settled = needed_mark(table, column, unit);
  if (settled != 0) return settled;
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto text = without_unit(table.text(row, column), unit);
    if (text.find_first_of(".,") == std::string_view::npos ||
        parse(text, '.') == parse(text, ',')) {
      continue;
    }
    // Such as 1,234 or 1.234. The file's other columns may tell which it is, or else the
    // training file, unless the separators show that another program wrote this one.
    const std::string& marks = marks_in_use(table);
    if (marks.size() == 1) return settled = marks[0];
    const UsualSpelling& usual = table.usual();
    const bool alike = usual.separator == std::string(1, table.separator()) ||
                       (usual.decimal == "," && table.separator() != ',');
    if (alike && !usual.decimal.empty()) return settled = usual.decimal[0];
    require(table.separator() != ';' && parse_plain(text), table.where(row, column), ": \"", text,
            "\" could have a decimal mark or a thousands mark; pass --decimal . or --decimal ,");
    return settled = '.';
  }
  return '.';
}

}  // namespace

bool looks_like_number(std::string_view text) { return parse(text, '.') || parse(text, ','); }

std::string unit_of(const Table& table, size_t column) {
  if (table.holds_numbers(column)) return {};
  std::map<std::string, size_t> counts;
  size_t present = 0;
  for (size_t row = 0; row < table.rows() && present < 1000; ++row) {
    const auto text = table.text(row, column);
    if (is_missing(text)) continue;
    ++present;
    const auto [number, words] = split_unit(text);
    if (!words.empty() && !looks_like_number(text) && looks_like_number(number)) {
      ++counts[fold(words)];
    }
  }
  for (const auto& [unit, count] : counts) {
    if (10 * count >= 9 * present) return unit;
  }
  return {};
}

std::vector<double> read_numbers(const Table& table, size_t column, std::string_view remedy,
                                 std::string_view unit) {
  const bool stored = table.holds_numbers(column);
  const char decimal = stored ? '.' : decimal_mark(table, column, unit);
  auto values = stored ? table.numbers(column)
                       : std::vector(table.rows(), std::numeric_limits<double>::quiet_NaN());
  for (size_t row = 0; row < table.rows(); ++row) {
    if (!stored) {
      const auto text = table.text(row, column);
      if (is_missing(text)) continue;
      const auto value = parse(without_unit(text, unit), decimal);
      if (!value) {
        fail(table.where(row, column), ": \"", shortened(text), "\" is not a number",
             unit.empty() ? "" : " of ", unit, "; ", remedy);
      }
      values[row] = *value;
    }
    // Features and XGBoost's predictions are floats.
    if (std::abs(values[row]) > 1e37) {
      fail(table.where(row, column), ": \"", table.text(row, column), "\" is ",
           std::isinf(values[row]) ? "infinite" : "above the limit of 1e37",
           "; correct it or leave the cell empty");
    }
  }
  return values;
}

std::vector<double> read_required_numbers(const Table& table, size_t column) {
  auto values = read_numbers(table, column, "correct it or remove the row");
  for (size_t row = 0; row < values.size(); ++row) {
    if (std::isnan(values[row])) {
      fail(table.where(row, column), ": the number is missing; fill it in or remove the row");
    }
  }
  return values;
}

}  // namespace pllf
