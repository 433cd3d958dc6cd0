#include "pllf/table.hpp"

#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/compute/cast.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>
#include <set>

#include "arrow_result.hpp"
#include "pllf/names.hpp"
#include "table_source.hpp"

namespace pllf {

// One column. One that is not text becomes text only if that is asked for.
class Table::Cells {
 public:
  using Reader = std::function<std::vector<double>(size_t most)>;

  Cells(std::shared_ptr<arrow::Array> array, std::string what)
      : array_(std::move(array)), what_(std::move(what)) {
    if (array_->type_id() == arrow::Type::STRING) {
      text_ = std::static_pointer_cast<arrow::StringArray>(array_);
    }
    if (array_->type_id() == arrow::Type::DURATION) {
      const int unit = static_cast<const arrow::DurationType&>(*array_->type()).unit();
      ticks_per_second = std::pow(1000, unit);
      array_ = unwrap(array_->View(arrow::int64()), what_);
    }
    if (!arrow::is_numeric(array_->type_id())) return;
    numbers = [this](size_t most) {
      const auto head =
          array_->Slice(0, static_cast<int64_t>(std::min<size_t>(most, array_->length())));
      const auto doubles = std::static_pointer_cast<arrow::DoubleArray>(unwrap(
          arrow::compute::Cast(*head, arrow::float64(), arrow::compute::CastOptions::Unsafe()),
          what_));
      std::vector<double> values(doubles->raw_values(), doubles->raw_values() + doubles->length());
      for (int64_t i = 0; i < doubles->length(); ++i) {
        values[i] = doubles->IsNull(i) ? std::numeric_limits<double>::quiet_NaN()
                                       : values[i] / ticks_per_second.value_or(1);
      }
      return values;
    };
  }

  template <class T>
  Cells(GivenColumn::Numbers<T> given, std::string what)
      : numbers([given](size_t most) {
          std::vector<double> values(std::min(most, given.size));
          for (size_t i = 0; i < values.size(); ++i) {
            values[i] = given.data[static_cast<std::ptrdiff_t>(i) * given.stride];
          }
          return values;
        }),
        what_(std::move(what)) {}

  std::string_view text(size_t row) const {
    if (!text_ && !make_text()) {
      fail(what_, " holds values of the type ", array_->type()->ToString(),
           ", which are neither numbers nor text; leave it out with --ignore");
    }
    const auto i = static_cast<int64_t>(row);
    return text_->IsNull(i) ? std::string_view() : trim(text_->GetView(i));
  }

  bool readable() const { return numbers || text_ || make_text(); }
  bool categories() const { return array_ && array_->type_id() == arrow::Type::DICTIONARY; }

  Reader numbers;  // Empty unless it is stored as numbers.
  std::optional<double> ticks_per_second;

 private:
  bool make_text() const {
    auto source = array_;
    if (!source || ticks_per_second) {
      auto values = numbers(std::numeric_limits<size_t>::max());
      const auto size = static_cast<int64_t>(values.size());
      source =
          std::make_shared<arrow::DoubleArray>(size, arrow::Buffer::FromVector(std::move(values)));
    }
    auto cast = arrow::compute::Cast(*source, arrow::utf8());
    if (source->type_id() == arrow::Type::TIMESTAMP) {
      unwrap(cast.status(), what_);  // An unknown zone.
    }
    if (cast.ok()) text_ = std::static_pointer_cast<arrow::StringArray>(*cast);
    return cast.ok();
  }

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
             Spelling spelling, const HeldFile& content)
    : Table(TableReader(file, expected, std::move(spelling), BareRows::skip, content)
                .next()
                .value()) {}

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
const UsualSpelling& Table::usual() const { return source_->usual; }
void Table::expect(const UsualSpelling& usual) const { source_->usual = usual; }

UsualSpelling Table::habits() const {
  std::set<char> marks{spelling().decimal};
  for (const Spelling& column : source_->settled) marks.insert(column.decimal);
  marks.erase(0);
  UsualSpelling own = usual();
  if (!marks.empty()) {
    own.decimal.assign(marks.size() == 1 ? 1 : 0, *marks.begin());
    own.separator.assign(separator() != 0 ? 1 : 0, separator());
  }
  if (!spelling().date_format.empty()) own.date_format = spelling().date_format;
  return own;
}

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
bool Table::readable(size_t column) const { return columns_[column]->readable(); }
std::optional<double> Table::ticks_per_second(size_t column) const {
  return columns_[column]->ticks_per_second;
}
std::vector<double> Table::numbers(size_t column, size_t most) const {
  return columns_[column]->numbers(most);
}

bool Table::bare(size_t row) const {
  return separator() != 0 &&
         std::ranges::all_of(columns_, [&](const auto& cells) { return cells->text(row).empty(); });
}

size_t Table::position(size_t row) const {
  // The k-th blank row has `blank_rows[k] - k` other rows above it.
  const auto& blanks = source_->blank_rows;
  const size_t own = first_row_ + row;
  return own + *std::ranges::partition_point(
                   std::views::iota(size_t{0}, blanks.size() + 1),
                   [&](size_t k) { return k < blanks.size() && blanks[k] - k <= own; });
}

size_t Table::line(size_t row) const {
  return source_->skipped->line_of(source_->first_line + position(row));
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
