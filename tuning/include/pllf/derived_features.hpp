#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "pllf/category_codes.hpp"
#include "pllf/stacking.hpp"

namespace pllf {

/// Which derived features a model sees. With none it sees the features as they are.
struct DerivedKinds {
  bool logs = false;     ///< Logs in place of skewed positive features.
  bool codes = false;    ///< An indicator for each level of a whole-number feature with few levels.
  bool groups = false;   ///< In a long table, how a row differs from the rest of its decision.
  bool stacked = false;  ///< A wide table's long view, with a row for each item.
  bool pilot = false;    ///< The pilot's predictions, after the other features.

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

  /// Also gives the training rows' features with their categories coded.
  static DerivedFeatures fit(const Dataset& training, Features& coded);
  /// The kinds of derived feature that this data has any of.
  DerivedKinds offers() const;
  /// All but the pilot's predictions, from the data's features with their categories coded.
  Features apply(const Dataset& data, const Features& coded, DerivedKinds basis) const;

  CategoryCodes categories;
  std::vector<Column> columns;
  Stacking stacking;
};

}  // namespace pllf
