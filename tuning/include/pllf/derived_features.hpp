#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "pllf/dataset.hpp"
#include "pllf/link.hpp"

namespace pllf {

/// Which derived features a model sees. With none it sees the features as they are.
struct DerivedKinds {
  bool logs = false;    ///< Logs in place of skewed positive features.
  bool codes = false;   ///< An indicator for each level of a whole-number feature with few levels.
  bool groups = false;  ///< In a long table, how a row differs from the rest of its decision.

  auto operator<=>(const DerivedKinds&) const = default;
};

/// Derives features, by rules that it took from training rows. A row's result depends on the rows
/// of its own decision alone.
struct DerivedFeatures {
  struct Column {
    std::optional<SoftLog> log;
    std::vector<float> levels;
    bool varies_in_group = false;
  };

  static DerivedFeatures fit(const Dataset& training);
  /// The kinds of derived feature that this data has any of.
  DerivedKinds offers() const;
  Features apply(const Dataset& data, DerivedKinds basis) const;

  std::vector<Column> columns;
};

}  // namespace pllf
