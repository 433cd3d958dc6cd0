#pragma once

#include <arrow/type_fwd.h>

#include <unordered_map>

#include "csv_lines.hpp"
#include "pllf/table.hpp"

namespace pllf {

/// What the parts of one file share.
struct Table::Source {
  /// Throws `Error` for too many columns, or two of one name.
  void name_columns(std::vector<std::string> given);

  std::string file;
  Spelling spelling;
  char separator = 0;
  std::vector<std::string> names;
  std::unordered_multimap<std::string, size_t> by_folded_name;
  std::vector<Spelling> settled;
  std::optional<std::string> decimal_marks;
  size_t first_line = 0;
  std::vector<size_t> blank_rows;  ///< Among the parsed ones, those that were left out.
  std::shared_ptr<SkippedLines> skipped = std::make_shared<SkippedLines>();
  UsualSpelling usual;
};

/// `what` names the column in messages.
std::shared_ptr<const Table::Cells> cells_of(std::shared_ptr<arrow::Array> array, std::string what);

}  // namespace pllf
