#pragma once

#include "pllf/schema.hpp"

namespace pllf {

/// Refuses a target column that is empty, and rows of totals or averages. A file may come in parts.
class TargetCheck {
 public:
  explicit TargetCheck(const Schema& schema) : schema_(&schema) {}

  static void whole(const Schema& schema, const Table& table, const DecisionRows& rows);
  void add(const Table& table, const DecisionRows& rows);
  void finish() const;

 private:
  struct Column {
    bool any = false;
    double sum = 0, largest = 0, last = 0;  // The first two are of the rows above the last.
  };
  const Schema* schema_;
  std::vector<Column> columns_;
  std::string file_, last_row_;
};

}  // namespace pllf
