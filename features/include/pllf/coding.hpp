#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "pllf/cells.hpp"
#include "pllf/matrix.hpp"

namespace pllf {

/// How one column of a table becomes features.
struct FeatureCoding {
  static constexpr size_t kMostCategories = 2'000'000;
  /// With more categories than the first of these a column is `numbered`, unless that is not
  /// wished.
  static constexpr size_t kUsualIndicators = 200;
  static constexpr size_t kMostIndicators = 2'000;

  /// What is settled about a column before its values are seen.
  struct Wishes {
    std::optional<ColumnKind> kind = {};
    bool keep = false;
    size_t most_indicators = kUsualIndicators;
    std::string date_format = {};  ///< To take if the column fits several.
  };
  /// None for a column that only numbers or names the rows, unless it is to be kept.
  static std::optional<FeatureCoding> fit(const Table& table, size_t column, const Wishes& wishes);

  /// What each feature is, such as `rain`, `period=am` or `date:month`.
  std::vector<std::string> feature_names() const;
  /// If so, that is its last feature.
  bool has_trend() const;
  /// Whether a table may lack the column. A step is then taken to be the last of training.
  bool optional() const { return empty || kind == ColumnKind::step; }
  /// Writes the features of the table's `rows` into `features`, from column `first` on. Returns a
  /// notice if a category is unseen, a number is far from all that were seen, or the column is
  /// empty; or, in `training`, if a time or a number lies far from the rest.
  std::string write(const Table& table, std::span<const size_t> rows, Matrix<float>& features,
                    size_t first, bool training = false) const;

  std::string column;
  ColumnKind kind = ColumnKind::number;
  std::vector<std::string> levels;  ///< Of a category, folded and sorted. Others get no indicator.
  /// Whether one feature holds a category's place among the levels, in place of the indicators.
  bool numbered = false;
  /// Whether a category's place in natural order, from 0 to 1, follows its indicators. With that,
  /// one split of a tree can part the morning's hours from the evening's.
  bool has_order = false;
  /// Subtracted from a number whose spread is so small beside its level that a float would lose it.
  double offset = 0;
  std::string unit;
  /// The least and the greatest training value but for stray ones, with dates in days since 1970.
  /// Both are 0 if there was none. Dates and steps have a trend unless the two are equal.
  std::array<double, 2> range{};
  /// How far the trend goes on after the last training time, in lengths of the history.
  double trend_limit = 0;
  std::string date_format;
  bool has_month = false, has_season = false, has_hours = false;
  /// How formats 1 and 2 read cells: times in UTC, and durations that are categories in their own
  /// units.
  bool raw_times = false;
  double variety = 0;  ///< The share of training rows whose value differs from the one before.
  bool empty = false;  ///< Whether the training table had no value at all.
};

}  // namespace pllf
