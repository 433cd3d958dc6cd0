#include "pllf/table.hpp"

#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/compute/cast.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "arrow_result.hpp"
#include "pllf/names.hpp"
#include "table_source.hpp"

namespace pllf {

// One column. One that is not text becomes text only if that is asked for.
class Table::Cells {
 public:
  using Reader = std::function<std::vector<double>()>;

  Cells(std::shared_ptr<arrow::Array> array, std::string what)
      : array_(std::move(array)), what_(std::move(what)) {
    if (array_->type_id() == arrow::Type::STRING) {
      text_ = std::static_pointer_cast<arrow::StringArray>(array_);
    }
    double per_unit = 1;
    if (array_->type_id() == arrow::Type::DURATION) {  // In seconds, whatever its own unit.
      const int unit = static_cast<const arrow::DurationType&>(*array_->type()).unit();
      per_unit = std::pow(1000, unit);
      array_ = unwrap(array_->View(arrow::int64()), what_);
    }
    if (!arrow::is_numeric(array_->type_id())) return;
    numbers = [this, per_unit] {
      const auto doubles = std::static_pointer_cast<arrow::DoubleArray>(unwrap(
          arrow::compute::Cast(*array_, arrow::float64(), arrow::compute::CastOptions::Unsafe()),
          what_));
      std::vector<double> values(doubles->raw_values(), doubles->raw_values() + doubles->length());
      for (int64_t i = 0; i < doubles->length(); ++i) {
        values[i] =
            doubles->IsNull(i) ? std::numeric_limits<double>::quiet_NaN() : values[i] / per_unit;
      }
      return values;
    };
  }

  template <class T>
  Cells(GivenColumn::Numbers<T> given, std::string what)
      : numbers([given] {
          std::vector<double> values(given.size);
          for (size_t i = 0; i < given.size; ++i) {
            values[i] = given.data[static_cast<std::ptrdiff_t>(i) * given.stride];
          }
          return values;
        }),
        what_(std::move(what)) {}

  std::string_view text(size_t row) const {
    if (!text_) {
      auto source = array_;
      if (!source) {
        auto values = numbers();
        const auto size = static_cast<int64_t>(values.size());
        source = std::make_shared<arrow::DoubleArray>(size,
                                                      arrow::Buffer::FromVector(std::move(values)));
      }
      text_ = std::static_pointer_cast<arrow::StringArray>(
          unwrap(arrow::compute::Cast(*source, arrow::utf8()), what_));
    }
    const auto i = static_cast<int64_t>(row);
    return text_->IsNull(i) ? std::string_view() : trim(text_->GetView(i));
  }

  bool categories() const { return array_ && array_->type_id() == arrow::Type::DICTIONARY; }

  Reader numbers;  // Empty unless it is stored as numbers.

 private:
  std::shared_ptr<arrow::Array> array_;
  mutable std::shared_ptr<arrow::StringArray> text_;
  std::string what_;
};

std::shared_ptr<const Table::Cells> cells_of(std::shared_ptr<arrow::Array> array,
                                             std::string what) {
  return std::make_shared<Table::Cells>(std::move(array), std::move(what));
}

void Table::Source::name_columns(std::vector<std::string> given) {
  require(given.size() <= kMostColumns, file, " has ", given.size(), " columns; the limit is ",
          kMostColumns);
  names = std::move(given);
  settled.resize(names.size());
  std::set<std::string_view> seen;
  for (auto& name : names) {
    name = trim(name);
    require(seen.insert(name).second, file, " has two columns named \"", name, "\"; rename one");
    by_folded_name.emplace(fold(name), seen.size() - 1);
  }
}

Table::Table(const std::filesystem::path& file, std::span<const std::string> expected,
             Spelling spelling)
    : Table(TableReader(file, expected, std::move(spelling)).next().value()) {}

Table::Table(std::string name, std::span<const GivenColumn> columns, Spelling spelling)
    : source_(std::make_shared<Source>(Source{std::move(name), std::move(spelling)})) {
  std::vector<std::string> given;
  for (const auto& column : columns) {
    const auto what = concat(file(), ", column \"", given.emplace_back(column.name), '"');
    const auto take = [&](const auto& values) {
      if constexpr (requires { values.array; }) {
        const auto array = unwrap(arrow::ImportArray(values.array, values.schema), what);
        columns_.push_back(cells_of(array, what));
        return static_cast<size_t>(array->length());
      } else {
        columns_.push_back(std::make_shared<Cells>(values, what));
        return values.size;
      }
    };
    const size_t size = std::visit(take, column.values);
    if (given.size() == 1) rows_ = size;
    require(size == rows_, what, " has ", size, " rows, but \"", given[0], "\" has ", rows_);
  }
  require(rows_ > 0, file(), " has no rows");
  source_->name_columns(given);
}

const std::vector<std::string>& Table::names() const { return source_->names; }
const std::string& Table::file() const { return source_->file; }
const Spelling& Table::spelling() const { return source_->spelling; }
Spelling& Table::settled(size_t column) const { return source_->settled[column]; }
std::optional<std::string>& Table::decimal_marks() const { return source_->decimal_marks; }
char Table::separator() const { return source_->separator; }

std::optional<size_t> Table::find(std::string_view name) const {
  const auto [first, last] = source_->by_folded_name.equal_range(fold(name));
  if (first == last) return std::nullopt;
  const auto exact =
      std::find_if(first, last, [&](const auto& entry) { return names()[entry.second] == name; });
  require(exact != last || std::next(first) == last, file(), " has several columns like \"", name,
          "\"; rename one");
  return (exact != last ? exact : first)->second;
}

size_t Table::column(std::string_view name) const {
  if (const auto found = find(name)) return *found;
  fail(file(), " has no column \"", name, '"', suggest(names(), name));
}

std::vector<size_t> Table::matching(std::string_view pattern) const {
  if (const auto found = find(pattern)) return {*found};
  std::vector<size_t> columns;
  for (size_t j = 0; j < names().size(); ++j) {
    if (matches(pattern, names()[j])) columns.push_back(j);
  }
  if (columns.empty()) {
    fail(file(), " has no column that matches \"", pattern, '"', suggest(names(), pattern));
  }
  return columns;
}

std::string_view Table::text(size_t row, size_t column) const {
  return columns_[column]->text(row);
}
bool Table::holds_categories(size_t column) const { return columns_[column]->categories(); }
bool Table::holds_numbers(size_t column) const { return columns_[column]->numbers != nullptr; }
std::vector<double> Table::numbers(size_t column) const { return columns_[column]->numbers(); }

size_t Table::line(size_t row) const {
  size_t line = first_row_ + row;
  for (const size_t blank : source_->blank_rows) line += blank <= line ? 1 : 0;
  line += source_->first_line;
  for (const size_t skipped : source_->skipped_lines) line += skipped <= line ? 1 : 0;
  return line;
}

Table Table::only(std::optional<size_t> column) const {
  Table copy = *this;
  for (size_t j = 0; j < columns_.size(); ++j) {
    if (j != column) copy.columns_[j] = nullptr;
  }
  return copy;
}

std::string Table::where(size_t row) const { return concat(file(), ", row ", line(row)); }

std::string Table::where(size_t row, size_t column) const {
  return concat(where(row), ", column \"", names()[column], '"');
}

}  // namespace pllf
