#pragma once

#include <string>
#include <vector>

#include "pllf/schema.hpp"

namespace pllf {

/// An option with a number or a column for each item: `2`, `2,3.5` or `tea=2,jam=3.5`.
struct ItemList {
  /// A name may hold commas, and a value may not.
  ItemList(std::string option_name, std::string_view text);

  /// Whether it has several values, and only their order to bind them.
  bool bare() const { return names.empty() && values.size() > 1; }
  /// A value for each of these items. Throws `Error` if one has none.
  std::vector<std::string> of(std::span<const std::string> items) const;
  /// As `tea=2,jam=3.5`.
  std::string named(std::span<const std::string> items) const;

  std::string option;
  std::vector<std::string> names, values;
};

/// The number, or the column of the table that holds each row's own.
std::variant<double, size_t> number_or_column(const std::string& option, std::string_view text,
                                              const Table& table);

/// An option's value for each label of these rows, with NaN where its column has a gap.
Matrix<double> item_values(const std::string& option, const std::string& text, const Schema& schema,
                           const Table& table, const DecisionRows& rows);

}  // namespace pllf
