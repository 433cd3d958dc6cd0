#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pllf {

/// What settles a file that can be read in two ways.
struct Spelling {
  char decimal = 0;              ///< '.' or ',', or 0 to tell from the file.
  std::string date_format = {};  ///< As for `strptime`, or empty to tell from the file.
};

/// A CSV, TSV, gzipped or Parquet file, as named columns of text. Blank rows are dropped.
class Table {
 public:
  static constexpr size_t kMostColumns = 20'000;

  /// The header is the first line that holds the `expected` columns, which may be globs, and the
  /// separator is the one that splits it.
  Table(const std::filesystem::path& file, std::span<const std::string> expected,
        Spelling spelling = {});

  size_t rows() const { return rows_.size(); }
  const std::vector<std::string>& names() const { return names_; }
  const std::string& file() const { return file_; }

  std::optional<size_t> find(std::string_view name) const;
  /// Throws `Error` if there is no such column.
  size_t column(std::string_view name) const;
  /// Throws `Error` if there is none.
  std::vector<size_t> matching(std::string_view pattern) const;

  /// Without spaces around it.
  std::string_view text(size_t row, size_t column) const;
  /// Such as `train.csv, row 812`, counted as a spreadsheet shows it.
  std::string where(size_t row) const;
  std::string where(size_t row, size_t column) const;

  const Spelling& spelling() const { return spelling_; }
  /// 0 for a file that has none.
  char separator() const { return separator_; }

 private:
  struct Cells;
  std::shared_ptr<const Cells> cells_;
  std::string file_;
  Spelling spelling_;
  char separator_ = 0;
  std::vector<std::string> names_, folded_;
  std::vector<size_t> rows_;  // Those of the cells that are not blank.
};

}  // namespace pllf
