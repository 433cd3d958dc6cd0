#include "header.hpp"

#include <arrow/buffer.h>
#include <arrow/csv/reader.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>

#include <algorithm>
#include <set>

#include "pllf/names.hpp"
#include "pllf/table.hpp"

namespace pllf {
namespace {

arrow::Result<std::vector<std::string>> split(std::string_view line, char separator) {
  const auto text = std::string(line) + (line.ends_with('\n') || line.ends_with('\r') ? "" : "\n");
  const CsvOptions options(separator, text.size() + 1);
  const auto input =
      std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(text));
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::csv::TableReader::Make(
                                               arrow::io::default_io_context(), input, options.read,
                                               options.parse, options.convert));
  ARROW_ASSIGN_OR_RAISE(const auto table, reader->Read());
  return table->ColumnNames();
}

// The length of the first line with its ending. A line break inside quotes does not end it.
size_t line_length(std::string_view text) {
  const auto end_from = [&](size_t from) {
    const size_t end = std::min(text.find_first_of("\r\n", from), text.size() - 1);
    return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
  };
  size_t length = end_from(0);
  for (int more = 0; more < 20; ++more) {
    if (std::ranges::count(text.substr(0, length), '"') % 2 == 0) return length;
    length = end_from(length);
  }
  return end_from(0);
}

}  // namespace

CsvOptions::CsvOptions(char separator, size_t block_size) {
  read.use_threads = false;
  read.block_size = static_cast<int32_t>(block_size);
  parse.delimiter = separator;
  parse.newlines_in_values = true;
  parse.ignore_empty_lines = false;
  convert.default_column_type = arrow::utf8();
  convert.null_values = {""};
  convert.strings_can_be_null = true;
  convert.quoted_strings_can_be_null = false;
}

Header find_header(std::string_view text, std::span<const std::string> expected) {
  constexpr size_t kMostLines = 100;
  const auto merit = [](const Header& h) {
    return std::tuple(h.found, h.found > 0 ? std::min<size_t>(h.fields, 2) : h.fields);
  };
  Header best;
  for (size_t offset = 0, line = 0; offset < text.size() && line < kMostLines; ++line) {
    const auto own = text.substr(offset, line_length(text.substr(offset)));
    Header here{offset, line};
    for (const char separator : kSeparators) {
      if (separator != ',' && own.find(separator) == std::string_view::npos) continue;
      // Far past the limit, a line is not worth the memory that parsing it would take.
      const auto cells = static_cast<size_t>(std::ranges::count(own, separator)) + 1;
      if (cells > 5 * Table::kMostColumns) return {offset, line, own.size(), separator, 0, cells};
      const auto parsed = split(own, separator);
      if (!parsed.ok()) continue;
      std::set<std::string> names;
      for (const auto& name : *parsed) names.insert(fold(name));
      names.erase("");
      const size_t found = std::ranges::count_if(expected, [&](const std::string& pattern) {
        if (names.contains(fold(pattern))) return true;
        return pattern.find_first_of("*?[") != std::string::npos &&
               std::ranges::any_of(names, [&](auto& name) { return matches(pattern, name); });
      });
      if (std::tuple(found, names.size()) > std::tuple(here.found, here.fields)) {
        here = {offset, line, own.size(), separator, found, names.size()};
      }
    }
    if (merit(here) > merit(best)) best = here;
    if (best.found == expected.size() && best.fields > 1) break;
    offset += own.size();
  }
  return best;
}

}  // namespace pllf
