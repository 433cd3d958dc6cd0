#pragma once

#include <string>
#include <vector>

namespace pllf {

/// The roles of a table's columns, as the user gives them. An empty one is not used.
struct ColumnRoles {
  /// Calls `visit(name, what it takes, help, member)` for each role.
  static void fields(auto visit) {
    using R = ColumnRoles;
    visit("targets", "GLOB", "The columns to predict", &R::targets);
    visit("ignore", "GLOB", "Columns to leave out", &R::ignore);
    visit("keep", "GLOB", "Columns to have as features, which would be left out", &R::keep);
    visit("categorical", "GLOB", "Columns whose numbers are only names", &R::categorical);
    visit("group", "COLUMN", "Long table: which rows form a decision", &R::group);
    visit("item", "COLUMN", "Long table: the item's name", &R::item);
    visit("time", "COLUMN", "Orders the decisions, and makes validation forward-only", &R::time);
    visit("sample_weight", "COLUMN", "How much each row counts", &R::sample_weight);
    visit("residual_scale", "COLUMN", "Stretches the loss's breakpoints per row",
          &R::residual_scale);
    visit("under_weight", "GLOB", "Multiplies the loss of predicting too little", &R::under_weight);
    visit("over_weight", "GLOB", "Multiplies the loss of predicting too much", &R::over_weight);
  }

  /// These roles, with those that `changes` has in their place.
  ColumnRoles changed(const ColumnRoles& changes) const;
  /// What the header of a table with these roles holds.
  std::vector<std::string> named_columns() const;

  std::vector<std::string> targets = {}, ignore = {};
  std::vector<std::string> keep = {};  ///< `*` alone keeps only those that look like identifiers.
  std::vector<std::string> categorical = {};
  std::string group = {}, item = {}, time = {};
  std::string sample_weight = {}, residual_scale = {};
  std::string under_weight = {}, over_weight = {};  ///< Of one column, or of one per target.
};

}  // namespace pllf
