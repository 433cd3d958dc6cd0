#pragma once

#include <vector>

#include "pllf/objective.hpp"

namespace pllf {

/// What is usual for each item, whatever the features: its best constant under a squared or a
/// piecewise loss. An item of a long table that has few rows is drawn towards the level of all.
class Levels {
 public:
  explicit Levels(const Objective& objective);

  /// [rows, targets]
  Matrix<double> predict(const Dataset& rows) const;

  std::vector<double> overall;  ///< Per target.
  std::vector<double> effects;  ///< Per item of a long table, what it adds to that.
};

/// Per item of a long table, its rows. Empty for a wide table.
std::vector<std::vector<size_t>> rows_by_item(const Dataset& data);

}  // namespace pllf
