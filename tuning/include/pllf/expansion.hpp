#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "pllf/dataset.hpp"
#include "pllf/link.hpp"

namespace pllf {

/// Which derived features a model sees. With none it sees the features as they are.
struct Basis {
  bool logs = false;    ///< Logs in place of skewed positive features.
  bool codes = false;   ///< An indicator for each level of a whole-number feature with few levels.
  bool groups = false;  ///< In a long table, how a row differs from the rest of its decision.

  auto operator<=>(const Basis&) const = default;
};

/// Derives features, by rules that it took from training rows. A row's result depends on the rows
/// of its own decision alone.
struct Expansion {
  struct Column {
    std::optional<SoftLog> log;
    std::vector<float> levels;
    bool varies_in_group = false;
  };

  static Expansion fit(const Dataset& training);
  /// The kinds of derived feature that this data has any of.
  Basis offers() const;
  Features apply(const Dataset& data, Basis basis) const;

  std::vector<Column> columns;
};

}  // namespace pllf
