#include "pllf/table.hpp"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/compute/cast.h>
#include <arrow/csv/reader.h>
#include <arrow/io/compressed.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <arrow/util/utf8.h>
#include <parquet/arrow/reader.h>

#include <algorithm>
#include <set>

#include "arrow_result.hpp"
#include "pllf/files.hpp"
#include "pllf/names.hpp"

namespace pllf {
namespace {

using ArrowTable = std::shared_ptr<arrow::Table>;
constexpr std::string_view kSeparators = ",;\t|";

std::shared_ptr<arrow::io::BufferReader> reader_of(std::string_view bytes) {
  return std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes));
}

std::string gunzip(std::string_view bytes, const std::string& file) {
  const auto codec = unwrap(arrow::util::Codec::Create(arrow::Compression::GZIP), file);
  const auto stream =
      unwrap(arrow::io::CompressedInputStream::Make(codec.get(), reader_of(bytes)), file);
  std::string text;
  for (size_t before = 1; before != text.size();) {
    before = text.size();
    text += std::string_view(*unwrap(stream->Read(1 << 20), file));
  }
  return text;
}

arrow::Result<ArrowTable> parse_csv(std::string_view text, char separator,
                                    arrow::csv::InvalidRowHandler on_ragged = {}) {
  auto read = arrow::csv::ReadOptions::Defaults();
  read.use_threads = false;
  read.block_size = 1 << 24;
  auto parse = arrow::csv::ParseOptions::Defaults();
  parse.delimiter = separator;
  parse.newlines_in_values = true;
  parse.ignore_empty_lines = false;  // So that rows keep their numbers.
  parse.invalid_row_handler = std::move(on_ragged);
  auto convert = arrow::csv::ConvertOptions::Defaults();
  convert.default_column_type = arrow::large_utf8();
  convert.null_values = {""};
  convert.strings_can_be_null = true;
  convert.quoted_strings_can_be_null = false;
  ARROW_ASSIGN_OR_RAISE(const auto reader,
                        arrow::csv::TableReader::Make(arrow::io::default_io_context(),
                                                      reader_of(text), read, parse, convert));
  return reader->Read();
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

struct Header {
  size_t offset = 0, line = 0;
  char separator = ',';
  size_t found = 0, fields = 0;
};

// Where no line holds every expected column, this is the likeliest, so that the rest can be named.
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
      const auto parsed = parse_csv(
          std::string(own) + (own.ends_with('\n') || own.ends_with('\r') ? "" : "\n"), separator);
      if (!parsed.ok()) continue;
      std::set<std::string> names;
      for (const auto& name : (*parsed)->ColumnNames()) names.insert(fold(name));
      names.erase("");
      const size_t found = std::ranges::count_if(expected, [&](const std::string& pattern) {
        if (names.contains(fold(pattern))) return true;
        return pattern.find_first_of("*?[") != std::string::npos &&
               std::ranges::any_of(names, [&](auto& name) { return matches(pattern, name); });
      });
      if (std::tuple(found, names.size()) > std::tuple(here.found, here.fields)) {
        here = {offset, line, separator, found, names.size()};
      }
    }
    if (merit(here) > merit(best)) best = here;
    if (best.found == expected.size() && best.fields > 1) break;
    offset += own.size();
  }
  return best;
}

}  // namespace

struct Table::Cells {
  void read_parquet(std::string_view bytes, const std::string& file) {
    const auto reader =
        unwrap(parquet::arrow::OpenFile(reader_of(bytes), arrow::default_memory_pool()), file);
    take(unwrap(reader->ReadTable(), file), file);
  }

  char read_csv(std::string& text, std::span<const std::string> expected, const std::string& file) {
    require(!text.starts_with("PK\3\4"), file, " is a workbook or a zip file; save it as CSV");
    arrow::util::InitializeUTF8();
    require(text.find('\0') == std::string::npos && arrow::util::ValidateUTF8(text), file,
            " is not UTF-8 text; save it as CSV UTF-8");
    require(!trim(text).empty(), file, " is empty");
    if (!text.ends_with('\n') && !text.ends_with('\r')) text += '\n';
    const Header header = find_header(text, expected);
    require(header.fields <= kMostColumns, file, " has ", header.fields, " columns; the limit is ",
            kMostColumns);
    first_line = header.line + 2;
    std::string ragged;
    const auto table = parse_csv(
        std::string_view(text).substr(header.offset), header.separator, [&](const auto& row) {
          const auto line = header.line + static_cast<size_t>(row.number);
          if (row.text.find_first_not_of(std::string(kSeparators) + " \x1a") ==
              std::string_view::npos) {
            skipped_lines.push_back(line);
            return arrow::csv::InvalidRowResult::Skip;
          }
          ragged = concat(file, ", row ", line, " has ", row.actual_columns,
                          " cells, but the header in row ", header.line + 1, " has ",
                          row.expected_columns, "; correct or remove it: ", row.text.substr(0, 60));
          return arrow::csv::InvalidRowResult::Error;
        });
    require(ragged.empty(), ragged);
    take(unwrap(table, file), file);
    return header.separator;
  }

  void take(const ArrowTable& table, const std::string& file) {
    rows = static_cast<size_t>(table->num_rows());
    require(rows > 0, file, " has no rows");
    const auto whole = unwrap(table->CombineChunks(), file);
    for (int j = 0; j < whole->num_columns(); ++j) {
      const auto& name = whole->field(j)->name();
      const auto text =
          unwrap(arrow::compute::Cast(*whole->column(j)->chunk(0), arrow::large_utf8()),
                 concat(file, ", column \"", name, '"'));
      // An unnamed column is a stray separator, or a data frame's row numbers.
      if (trim(name).empty()) continue;
      names.emplace_back(trim(name));
      columns.push_back(std::static_pointer_cast<arrow::LargeStringArray>(text));
    }
  }

  std::string_view text(size_t row, size_t column) const {
    const auto i = static_cast<int64_t>(row);
    return columns[column]->IsNull(i) ? std::string_view() : trim(columns[column]->GetView(i));
  }

  bool blank(size_t row) const {
    // A lone column writes a gap as "", which is a row.
    if (columns.size() == 1) return columns[0]->IsNull(static_cast<int64_t>(row));
    for (size_t j = 0; j < columns.size(); ++j) {
      if (!text(row, j).empty()) return false;
    }
    return true;
  }

  std::vector<std::string> names;
  std::vector<std::shared_ptr<arrow::LargeStringArray>> columns;
  size_t rows = 0;
  size_t first_line = 1;
  std::vector<size_t> skipped_lines;
};

Table::Table(const std::filesystem::path& file, std::span<const std::string> expected,
             Spelling spelling)
    : file_(file.string()), spelling_(std::move(spelling)) {
  std::string bytes = read_file(file);
  if (bytes.starts_with("\x1f\x8b")) bytes = gunzip(bytes, file_);
  auto cells = std::make_shared<Cells>();
  if (bytes.starts_with("PAR1") && bytes.ends_with("PAR1")) {
    cells->read_parquet(bytes, file_);
  } else {
    separator_ = cells->read_csv(bytes, expected, file_);
  }
  names_ = cells->names;
  std::set<std::string_view> seen;
  for (const auto& name : names_) {
    require(seen.insert(name).second, file_, " has two columns named \"", name, "\"; rename one");
    folded_.push_back(fold(name));
  }
  for (size_t row = 0; row < cells->rows; ++row) {
    if ((separator_ == 0) || !cells->blank(row)) rows_.push_back(row);
  }
  require(rows() > 0, file_, " has no rows");
  cells_ = std::move(cells);
}

std::optional<size_t> Table::find(std::string_view name) const {
  if (const auto exact = std::ranges::find(names_, name); exact != names_.end()) {
    return exact - names_.begin();
  }
  const auto key = fold(name);
  require(std::ranges::count(folded_, key) <= 1, file_, " has several columns like \"", name,
          "\"; rename one");
  return find_name(folded_, key);
}

size_t Table::column(std::string_view name) const {
  if (const auto found = find(name)) return *found;
  fail(file_, " has no column \"", name, '"', suggest(names_, name));
}

std::vector<size_t> Table::matching(std::string_view pattern) const {
  if (const auto found = find(pattern)) return {*found};
  std::vector<size_t> columns;
  for (size_t j = 0; j < names_.size(); ++j) {
    if (matches(pattern, names_[j])) columns.push_back(j);
  }
  if (columns.empty()) {
    fail(file_, " has no column that matches \"", pattern, '"', suggest(names_, pattern));
  }
  return columns;
}

std::string_view Table::text(size_t row, size_t column) const {
  return cells_->text(rows_[row], column);
}

std::string Table::where(size_t row) const {
  size_t line = cells_->first_line + rows_[row];
  for (const size_t skipped : cells_->skipped_lines) line += skipped <= line ? 1 : 0;
  return concat(file_, ", row ", line);
}

std::string Table::where(size_t row, size_t column) const {
  return concat(where(row), ", column \"", names_[column], '"');
}

}  // namespace pllf
