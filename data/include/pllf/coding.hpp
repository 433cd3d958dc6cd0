#pragma once

#include <span>
#include <string>
#include <vector>

#include "pllf/cells.hpp"
#include "pllf/matrix.hpp"

namespace pllf {

/// How one column of a table becomes features.
struct FeatureCoding {
  static constexpr size_t kMostCategories = 2'000;

  /// None for a column that only numbers or names the rows, unless it is to be kept.
  static std::optional<FeatureCoding> fit(const Table& table, size_t column, ColumnKind kind,
                                          bool keep);

  /// What each feature is, such as `rain`, `period=am` or `date:month`.
  std::vector<std::string> feature_names() const;
  /// Writes the features of the table's `rows` into `features`, from column `first` on. Returns a
  /// notice if a category is unseen or the column is empty.
  std::string write(const Table& table, std::span<const size_t> rows, Matrix<float>& features,
                    size_t first) const;

  std::string column;
  ColumnKind kind = ColumnKind::number;
  std::vector<std::string> levels;  ///< Of a category, folded and sorted. Others get no indicator.
  /// Subtracted from a number whose spread is so small beside its level that a float would lose it.
  double offset = 0;
  std::string date_format;
  bool has_hours = false;
  /// Whether a category's place in natural order, from 0 to 1, follows its indicators. With that,
  /// one split of a tree can part the morning's hours from the evening's.
  bool has_order = false;
};

}  // namespace pllf
