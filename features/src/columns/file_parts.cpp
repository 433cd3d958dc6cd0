#include "pllf/file_parts.hpp"

#include <unordered_map>

#include "pllf/names.hpp"
#include "pllf/target_check.hpp"

namespace pllf {
namespace {

// The sizes of runs of at least `least` rows that split no decision, whatever the rows' order.
std::vector<size_t> whole_runs(TableReader reader, const std::string& group, size_t least) {
  std::unordered_map<std::string, size_t> numbers;
  std::vector<std::pair<size_t, size_t>> spans;  // Per decision, its first row and past its last.
  size_t row = 0;
  while (const auto table = reader.next(least)) {
    const size_t column = table->column(group);
    for (size_t i = 0, own = 0; i < table->rows(); ++i) {
      if (table->text(i, column).empty()) {
        own = spans.size();
      } else if (i == 0 || table->text(i, column) != table->text(i - 1, column)) {
        own = numbers.try_emplace(fold(table->text(i, column)), spans.size()).first->second;
      }
      if (own == spans.size()) spans.emplace_back(row, row);
      spans[own].second = ++row;
    }
  }
  std::vector<size_t> sizes;
  size_t start = 0;
  size_t end = 0;
  for (const auto& [first, past] : spans) {
    if (first == end && end - start >= least) sizes.push_back(end - std::exchange(start, end));
    end = std::max(end, past);
  }
  return sizes;
}

}  // namespace

void for_each_part(const std::filesystem::path& file, const Schema& schema, Schema::Use use,
                   const Spelling& spelling, BareRows bare_rows,
                   const std::function<void(const Table&, DecisionRows&)>& take) {
  constexpr size_t kCells = 1 << 21;
  constexpr size_t kAll = std::numeric_limits<size_t>::max();
  const auto needed = schema.needed_columns(use);
  const size_t usual = std::clamp<size_t>(
      kCells / (schema.feature_names().size() + schema.targets.size()), 256, 1 << 16);
  std::vector<size_t> sizes;
  if (schema.grouped() && std::filesystem::is_regular_file(file)) {
    sizes = whole_runs(TableReader(file, needed, spelling, bare_rows), schema.layout.group, usual);
  }

  TableReader reader(file, needed, spelling, bare_rows);
  TargetCheck check(schema);
  const size_t otherwise = schema.grouped() ? kAll : usual;
  for (size_t k = 0; const auto table = reader.next(k < sizes.size() ? sizes[k] : otherwise); ++k) {
    DecisionRows rows = schema.read(*table, use);
    if (use != Schema::Use::predicting) check.add(*table, rows);
    take(*table, rows);
  }
  if (use != Schema::Use::predicting) check.finish();
}

}  // namespace pllf
