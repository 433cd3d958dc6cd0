#pragma once

#include <map>
#include <string>
#include <vector>

#include "pllf/coding.hpp"
#include "pllf/column_roles.hpp"
#include "pllf/dataset.hpp"

namespace pllf {

/// A table's rows arranged as decisions.
struct DecisionRows {
  Dataset data;
  std::vector<size_t> source;  ///< Per row of the data, its row of the table.
  bool in_time_order = false;  ///< If so, `data.dates` holds the times.
  /// By column, what the model had to do without: an unseen category, a stray time, or any value at
  /// all.
  std::map<std::string, std::string> notices;

  /// A column of the table, or a matrix with its rows, in the data's order.
  std::vector<double> arranged(const std::vector<double>& column) const;
  Matrix<double> in_table_order(const Matrix<double>& values) const;
  /// Per decision, the least of its rows' values in a column of the table, or NaN.
  std::vector<double> earliest(const std::vector<double>& column) const;
};

/// What the table that a recipe was found on held, which a table to refit on must hold too.
struct EarlierTable {
  struct Feature {
    std::string column;
    ColumnKind kind;
    std::string date_format;
    double variety;
    bool numbered;
  };
  std::vector<std::string> targets;
  std::vector<Feature> features;
  size_t labels = 0;  ///< Of the target that had the fewest, or 0 if that is not known.
  UsualSpelling habits;
};

/// How tables become datasets, as learned from the training table.
struct Schema {
  static constexpr size_t kMostFeatures = 5'000;
  static constexpr size_t kMostItems = 10'000;
  static constexpr size_t kMostCells = 2'000'000'000;  ///< Rows times features, read at once.

  enum class Use : unsigned char {
    predicting,  ///< Features alone, in the table's order.
    evaluating,  ///< With labels, and with the times and sample weights if the table has them.
    training,
  };

  /// The columns that the problem reads are features, whatever else they are. Throws `Error` if
  /// the table lacks what an earlier one had, and the roles still want. A `plain` schema is for a
  /// model that takes the features as they are, so each category has an indicator.
  static Schema fit(const Table& table, const ColumnRoles& layout,
                    std::span<const std::string> problem_columns = {},
                    const EarlierTable* before = nullptr, bool plain = false);
  /// The items that a long table's column names, in their natural order.
  static std::vector<std::string> items_in(const Table& table, const std::string& column);
  /// Throws `Error` for a role among those that the user gave which came to nothing.
  void require_effect(const Table& table, const ColumnRoles& given,
                      const EarlierTable* before) const;

  DecisionRows read(const Table& table, Use use) const;
  /// A table's target columns, with the rows in the order of `rows`.
  Matrix<double> read_targets(const Table& table, const DecisionRows& rows) const;

  EarlierTable as_earlier(size_t labels) const;
  bool is_feature(std::string_view column) const;
  bool grouped() const { return !layout.group.empty(); }
  std::vector<std::string> needed_columns(Use use) const;
  std::vector<std::string> feature_names() const;
  FeatureRoles feature_roles() const;

  ColumnRoles layout;
  std::vector<std::string> targets;
  std::vector<std::string> items;  ///< The targets, or a long table's items in their natural order.
  std::vector<FeatureCoding> features;
  std::vector<std::string> left_out;  ///< Columns that only number or name the rows.
  UsualSpelling habits;
  std::vector<std::string> loss_columns;  ///< Those that only shape the loss. Not saved.
};

}  // namespace pllf
