#pragma once

#include <optional>

#include "pllf/schema.hpp"

namespace pllf {

/// The dates that a table's decisions have in common. A model that is fitted on some rows of a day
/// can recognise its other rows, and would seem better there than on any new day.
struct SharedDates {
  /// Among all the columns but the targets, the ignored ones included, the one whose dates share
  /// the most luck. None if no two decisions share a date, or nearly all do.
  static std::optional<SharedDates> find(const Table& table, const Schema& schema,
                                         const DecisionRows& rows);

  std::string column;
  std::vector<double> dates;  ///< Per decision. One without a date gets a later one of its own.
  size_t distinct = 0;
};

}  // namespace pllf
