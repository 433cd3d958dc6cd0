#pragma once

#include <map>
#include <string>
#include <vector>

#include "pllf/problem_kinds.hpp"
#include "pllf/schema.hpp"

namespace pllf {

/// A decision problem in the user's words: `problem` and its `ProblemOption`s, by name. Where a
/// number or a node is expected, a column's name gives each decision its own.
struct ProblemSpec {
  /// Throws `Error` if it names none.
  const ProblemKind& kind() const;
  /// These options with those of `changes` in their place. Another problem starts afresh.
  ProblemSpec changed(const ProblemSpec& changes) const;
  /// The names of those that are given and have this type, and of those that are files.
  std::vector<std::string> of_type(ProblemOption::Type type) const;
  std::vector<std::string> files() const;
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
  std::map<std::string, std::string> set;  ///< The option of the type `settings`.
  std::map<std::string, HeldFile> held;    ///< By option, its file's content.
};

}  // namespace pllf
