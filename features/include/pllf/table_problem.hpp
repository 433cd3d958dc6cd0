#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pllf/csv_output.hpp"
#include "pllf/problem_spec.hpp"
#include "pllf/regret.hpp"

namespace pllf {

/// A problem, bound to a table's items and columns and checked against each of its decisions.
class TableProblem {
 public:
  /// Fills in `rows.data.known`. The arguments must outlive this. A `custom` problem takes the
  /// place of the spec's, and knows the columns that the options `known0`, `known1`, ... name.
  TableProblem(const ProblemSpec& spec, const Schema& schema, const Table& table,
               DecisionRows& rows, std::shared_ptr<const Problem> custom = nullptr);

  const Problem& problem() const { return *problem_; }
  /// The problem alone, which needs the table no longer.
  std::shared_ptr<const Problem> shared() const { return problem_; }
  /// What a decision in a wide table has an amount of: the items, and any other variables.
  const std::vector<std::string>& variables() const;
  /// The decisions in the user's terms.
  OutputTable describe(const Decisions& decisions) const;

 private:
  /// A decision's items, as the table spells them.
  std::vector<std::string_view> item_names(size_t decision) const;

  const ProblemKind* kind_;
  const Schema* schema_;
  const Table* table_;
  const DecisionRows* rows_;
  std::shared_ptr<const Problem> problem_;
};

}  // namespace pllf
