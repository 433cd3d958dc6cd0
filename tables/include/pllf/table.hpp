#pragma once

#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "pllf/files.hpp"

struct ArrowArray;
struct ArrowSchema;

namespace pllf {

/// What settles a file that can be read in two ways.
struct Spelling {
  char decimal = 0;              ///< '.' or ',', or 0 to tell from the file.
  std::string date_format = {};  ///< As for `strptime`, or empty to tell from the file.
};

/// How a training table was spelled, which settles a later one that cannot tell by itself.
struct UsualSpelling {
  std::string decimal, separator;  ///< One character each, or none.
  std::string date_format;         ///< If one was given.
};

/// A row of bare separators has nothing to teach, but is owed an answer. At a file's end it is
/// padding, as an empty line is anywhere.
enum class BareRows : unsigned char { skip, keep };

/// A column in the caller's memory, which is not copied.
struct GivenColumn {
  /// These must outlive the table.
  template <class T>
  struct Numbers {
    const T* data;
    size_t size;
    std::ptrdiff_t stride;
  };
  /// In Arrow's C interface. The table takes both over.
  struct Exported {
    ArrowSchema* schema;
    ArrowArray* array;
  };

  std::string name;
  std::variant<Numbers<float>, Numbers<double>, Exported> values;
};

/// Named columns, of a whole file or a run of its rows, without its padding. For one thread at
/// a time.
class Table {
 public:
  static constexpr size_t kMostColumns = 20'000;

  /// All that a `TableReader` reads.
  Table(const std::filesystem::path& file, std::span<const std::string> expected,
        Spelling spelling = {}, const HeldFile& content = {});
  /// `name` stands for it in messages, which count its rows from 0.
  Table(std::string name, std::span<const GivenColumn> columns, Spelling spelling = {});

  size_t rows() const { return rows_; }
  const std::vector<std::string>& names() const;
  const std::string& file() const;

  std::optional<size_t> find(std::string_view name) const;
  /// Throws `Error` if there is no such column.
  size_t column(std::string_view name) const;
  /// Throws `Error` if there is none.
  std::vector<size_t> matching(std::string_view pattern) const;

  /// Without spaces around it.
  std::string_view text(size_t row, size_t column) const;
  /// Whether its source, such as a data frame, says that it holds categories.
  bool holds_categories(size_t column) const;
  /// Whether its cells can be read as text, which lists and raw bytes cannot.
  bool readable(size_t column) const;
  /// For a column of durations, which is read in seconds, how many of its own units make one.
  std::optional<double> ticks_per_second(size_t column) const;
  /// Whether the column is stored as numbers, which then need no parsing.
  bool holds_numbers(size_t column) const;
  /// Of such a column, with NaN where missing, down to `most` rows.
  std::vector<double> numbers(size_t column,
                              size_t most = std::numeric_limits<size_t>::max()) const;
  /// Whether the row holds nothing but separators.
  bool bare(size_t row) const;
  /// The row's position in the file, counted from 0 and with the bare rows.
  size_t position(size_t row) const;
  /// Such as `train.csv, row 812`, counted as a spreadsheet shows it.
  std::string where(size_t row) const;
  std::string where(size_t row, size_t column) const;
  /// The row's number in that.
  size_t line(size_t row) const;
  /// A copy that keeps only this column's cells, if any.
  Table only(std::optional<size_t> column) const;

  const Spelling& spelling() const;
  const UsualSpelling& usual() const;
  void expect(const UsualSpelling& usual) const;
  /// As far as the columns that were read have shown them.
  UsualSpelling habits() const;
  /// How the column has been read so far, which the file's later rows must keep to.
  Spelling& settled(size_t column) const;
  /// The decimal marks that the file's columns need, once a reader has had to find them.
  std::optional<std::string>& decimal_marks() const;
  /// 0 for a file that has none.
  char separator() const;

  struct Source;
  class Cells;

 private:
  friend class TableReader;
  Table() = default;

  std::shared_ptr<Source> source_;
  std::vector<std::shared_ptr<const Cells>> columns_;
  size_t first_row_ = 0, rows_ = 0;
};

/// Returns to the system what tables that are gone have used, which Arrow would otherwise keep.
void release_table_memory();

/// Reads a CSV, TSV, gzipped or Parquet file, some rows at a time.
class TableReader {
 public:
  /// The header is the first line that holds the `expected` columns, which may be globs, and the
  /// separator is the one that splits it.
  TableReader(const std::filesystem::path& file, std::span<const std::string> expected,
              Spelling spelling = {}, BareRows bare_rows = BareRows::skip,
              const HeldFile& content = {});
  ~TableReader();

  /// The next `rows` rows, or those that are left, or nothing at the end. Throws `Error` for a file
  /// without rows.
  std::optional<Table> next(size_t rows = std::numeric_limits<size_t>::max());

 private:
  class Batches;
  std::shared_ptr<Table::Source> source_;
  std::unique_ptr<Batches> batches_;
  size_t given_ = 0;
};

}  // namespace pllf
