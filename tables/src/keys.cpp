#include "pllf/keys.hpp"

#include "pllf/dataset.hpp"
#include "pllf/names.hpp"

namespace pllf {

Numbering::Numbering(std::span<const std::string> list) {
  for (const auto& name : list) add(name);
}

size_t Numbering::add(std::string_view name) {
  const auto [entry, fresh] = numbers_.try_emplace(fold_value(name), names.size());
  if (fresh) names.emplace_back(name);
  return entry->second;
}

std::optional<size_t> Numbering::find(std::string_view name) const {
  const auto entry = numbers_.find(fold_value(name));
  return entry == numbers_.end() ? std::nullopt : std::optional(entry->second);
}

Keys::Keys(const Table& table, size_t column) : of_row(table.rows()) {
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto text = table.text(row, column);
    if (!text.empty()) {
      of_row[row] = row > 0 && text == table.text(row - 1, column) ? of_row[row - 1] : add(text);
    } else if (table.bare(row)) {
      of_row[row] = names.size();
      names.emplace_back();
    } else {
      fail(table.where(row, column), ": the name is missing; fill it in or remove the row");
    }
  }
}

std::vector<size_t> Keys::ranks() const {
  std::vector<std::string> folded;
  std::ranges::transform(names, std::back_inserter(folded), fold_value);
  auto order = index_range(0, names.size());
  std::ranges::sort(order, natural_less, [&](size_t i) -> auto& { return folded[i]; });
  std::vector<size_t> result(order.size());
  for (size_t place = 0; place < order.size(); ++place) result[order[place]] = place;
  return result;
}

}  // namespace pllf
