#pragma once

#include <array>

#include "pllf/problem_spec.hpp"

namespace pllf {

/// A newsvendor's model predicts one quantile of demand, which its costs chose. So its orders are
/// right only for those costs or, where they are columns, for costs like those that it has seen.
struct FittedCosts {
  using Range = std::array<double, 2>;

  /// Without the ranges, which formats 1 and 2 did not keep.
  static FittedCosts of(const ProblemSpec& spec);
  /// Throws `Error` if the costs vary in a column that the model does not see.
  static FittedCosts of(const ProblemSpec& spec, const Schema& schema, const Table& table,
                        const DecisionRows& rows);

  /// Throws `Error` for a row whose costs are unlike those of training.
  void require_seen(const Schema& schema, const Table& table, const DecisionRows& rows) const;
  /// Throws `Error` if this is a newsvendor that calls for other orders than the model gives.
  void require_same(const ProblemSpec& spec, const Schema& schema, const Table& table,
                    const DecisionRows& rows) const;

  std::string underage, overage;  ///< As the options give them. Empty for another problem.
  /// Where they are columns: the range of each, and per item that of log(underage / overage).
  Range underages{}, overages{};
  std::vector<Range> odds;
};

}  // namespace pllf
