#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "pllf/csv_output.hpp"
#include "pllf/problem.hpp"
#include "pllf/regret.hpp"
#include "pllf/schema.hpp"

namespace pllf {

/// A decision problem in the user's words: `problem` and the command's other options for it, by
/// name. Where a number or a node is expected, a column's name gives each decision its own.
struct ProblemSpec {
  /// The options that name files, which a model folder keeps copies of.
  static constexpr std::array kFileOptions{"graph", "covariance", "lp"};
  /// The options that have a value for each item.
  static constexpr std::array kListOptions{"weights", "underage", "overage"};

  /// These options with those of `changes` in their place. Another problem starts afresh.
  ProblemSpec changed(const ProblemSpec& changes) const;
  /// The values that may name columns.
  std::vector<std::string> possible_columns() const;
  /// Names the items in each list that has a value for every one of them, but no names.
  void name_lists(std::span<const std::string> items);
  /// Throws `Error` for such a list, saying `why` its order cannot be trusted.
  void refuse_bare_lists(const Schema& schema, std::string_view why) const;
  /// Reads the files now, so that it no longer matters what becomes of them.
  void hold_files();
  HeldFile content(const std::string& option) const;

  std::map<std::string, std::string> options;
  std::map<std::string, std::string> set;  ///< For an LP: by row or variable, a number or a column.
  std::map<std::string, HeldFile> held;    ///< By option, its file's content.
};

/// A problem, bound to a table's items and columns and checked against each of its decisions.
class PosedProblem {
 public:
  /// Fills in `rows.data.known`. The arguments must outlive this. A `custom` problem takes the
  /// place of the spec's, and knows the columns that the options `known0`, `known1`, ... name.
  PosedProblem(const ProblemSpec& spec, const Schema& schema, const Table& table, Rows& rows,
               std::shared_ptr<const Problem> custom = nullptr);

  const Problem& problem() const { return *problem_; }
  /// The problem alone, which needs the table no longer.
  std::shared_ptr<const Problem> shared() const { return problem_; }
  /// The decisions in the user's terms.
  OutputTable describe(const Decisions& decisions) const;

 private:
  std::string item_name(size_t decision, size_t item) const;

  std::string kind_;
  const Schema* schema_;
  const Table* table_;
  const Rows* rows_;
  std::shared_ptr<const Problem> problem_;
};

}  // namespace pllf
