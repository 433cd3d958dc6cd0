#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "pllf/table.hpp"

namespace pllf {

/// Numbers names in the order that they are met, whatever their case and spacing.
class Numbering {
 public:
  Numbering() = default;
  explicit Numbering(std::span<const std::string> list);

  size_t add(std::string_view name);
  std::optional<size_t> find(std::string_view name) const;

  std::vector<std::string> names;  ///< As first spelled.

 private:
  std::unordered_map<std::string, size_t> numbers_;
};

/// A column of names, and each row's number among them. A bare row has an empty name of its own.
struct Keys : Numbering {
  Keys(const Table& table, size_t column);

  /// Per name, its place in natural order.
  std::vector<size_t> ranks() const;

  std::vector<size_t> of_row;
};

}  // namespace pllf
