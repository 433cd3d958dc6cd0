#include "pllf/item_list.hpp"

#include <map>
#include <ranges>
#include <set>

#include "pllf/keys.hpp"
#include "pllf/names.hpp"
#include "pllf/parameters.hpp"

namespace pllf {

ItemList::ItemList(std::string option_name, std::string_view text)
    : option(std::move(option_name)) {
  const bool by_name = text.find('=') != std::string_view::npos;
  std::string entry;
  for (const auto part : std::views::split(text, ',')) {
    entry.append(part.begin(), part.end());
    const size_t equals = entry.rfind('=');
    if (by_name && equals == std::string::npos) {
      entry += ',';
      continue;
    }
    if (by_name) names.emplace_back(trim(entry.substr(0, equals)));
    values.emplace_back(trim(entry.substr(equals + 1)));
    entry.clear();
  }
  require(!values.empty(), "--", option, " is empty");
  require(entry.empty(), "--", option, " must name the item of every value, or of none");
}

std::vector<std::string> ItemList::of(std::span<const std::string> items) const {
  if (names.empty()) {
    require(values.size() == 1 || values.size() == items.size(), "--", option, " lists ",
            values.size(), " values for ", items.size(),
            " items; give one for all or one for each");
    return bare() ? values : std::vector(items.size(), values[0]);
  }
  std::multimap<std::string, size_t> places;
  for (size_t k = 0; k < names.size(); ++k) places.emplace(fold_value(names[k]), k);
  const std::set<std::string_view> exact(items.begin(), items.end());
  std::vector<std::string> each;
  for (const auto& item : items) {
    const size_t before = each.size();
    for (auto [at, end] = places.equal_range(fold_value(item)); at != end; ++at) {
      const auto& name = names[at->second];
      if (name == item || !exact.contains(name)) each.push_back(values[at->second]);
    }
    require(each.size() <= before + 1, "--", option, " has two values for the item \"", item, '"');
    if (each.size() == before) {
      fail("--", option, " has no value for the item \"", item, '"', suggest(names, item));
    }
  }
  return each;
}

std::string ItemList::named(std::span<const std::string> items) const {
  const auto each = of(items);
  std::string text;
  for (size_t k = 0; k < items.size(); ++k) {
    text += concat(k > 0 ? "," : "", items[k], '=', each[k]);
  }
  return text;
}

std::variant<double, size_t> number_or_column(const std::string& option, std::string_view text,
                                              const Table& table) {
  text = trim(text);
  if (double value = 0; from_text(text, value)) return value;
  if (const auto column = table.find(text)) return *column;
  fail("--", option, ": \"", text, "\" is neither a number nor a column of ", table.file(),
       suggest(table.names(), text));
}

Matrix<double> item_values(const std::string& option, const std::string& text, const Schema& schema,
                           const Table& table, const DecisionRows& rows) {
  std::optional<Keys> items;
  std::vector<std::string> each(schema.targets.size(), text);
  if (const ItemList list(option, table.find(text) ? "0" : text);
      list.bare() || !list.names.empty()) {
    auto names = schema.grouped() ? items.emplace(table, table.column(schema.layout.item)).names
                                  : schema.targets;
    std::ranges::replace(names, std::string(), schema.items[0]);  // Of a bare row.
    each = list.of(names);
  }
  std::vector<std::variant<double, size_t>> sources;
  std::map<size_t, std::vector<double>> columns;
  for (const auto& own : each) {
    const auto* column =
        std::get_if<size_t>(&sources.emplace_back(number_or_column(option, own, table)));
    if (column && !columns.contains(*column)) columns[*column] = read_numbers(table, *column);
  }
  Matrix<double> values(rows.source.size(), schema.targets.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t row = rows.source[i / values.cols()];
    const auto& source = sources[items ? items->of_row[row] : i % values.cols()];
    const auto* column = std::get_if<size_t>(&source);
    values[i] = column ? columns[*column][row] : std::get<double>(source);
  }
  return values;
}

}  // namespace pllf
