#pragma once

#include <filesystem>
#include <string>

#include "pllf/table_problem.hpp"

namespace pllf::experiments {

/// A folder with `train.csv`, `test.csv`, and `case.json`, which holds the options of `pllf tune`.
class Case {
 public:
  explicit Case(const std::filesystem::path& folder);
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;

  const Dataset& training() const { return training_.data; }
  const Dataset& test() const { return test_.data; }
  const Problem& problem() const { return posed_.problem(); }
  /// The problem with one of its numeric options multiplied.
  TableProblem scaled(const std::string& option, double factor);

  std::string name;

 private:
  struct Options {
    explicit Options(const std::filesystem::path& folder);
    ColumnRoles layout;
    ProblemSpec spec;
  };
  Options options_;
  Table training_table_, test_table_;
  Schema schema_;
  DecisionRows training_, test_;
  TableProblem posed_;
};

}  // namespace pllf::experiments
