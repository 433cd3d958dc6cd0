#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pllf/graph.hpp"
#include "pllf/problem.hpp"

/// The problems that users can ask for by name. The command's options, Python's classes, the
/// summary and the model folder all follow from these descriptors.
namespace pllf {

/// One name has one type, whichever problems have it.
struct ProblemOption {
  enum class Type : unsigned char {
    flag,
    number,  ///< Or a column that gives each decision its own, as the next three may be.
    per_item,
    node,      ///< Of the problem's graph.
    settings,  ///< Any number of NAME=VALUE.
    graph,     ///< A file, as the next two are.
    matrix,    ///< With a row and a column for each item.
    program,
  };
  bool is_file() const { return type >= Type::graph; }

  std::string name;
  Type type;
  std::string help;
  std::string python_name = name;
};

inline const ProblemOption kMaximize{"maximize", ProblemOption::Type::flag,
                                     "the targets are gains"};

/// The options that a user gave, as a problem's constructor takes them. Each throws `Error` if its
/// option is missing or does not fit the table.
class ProblemArguments {
 public:
  virtual ~ProblemArguments() = default;

  virtual bool flag(const std::string& option) = 0;
  virtual Setting number(const std::string& option) = 0;
  virtual PerItem per_item(const std::string& option) = 0;
  virtual Setting node(const std::string& option, const Graph& graph) = 0;
  virtual std::map<std::string, Setting> settings() = 0;
  virtual Graph graph(const std::string& option) = 0;
  virtual Matrix<double> matrix(const std::string& option) = 0;
  /// The file's name and, if it is already read, its content.
  virtual std::pair<std::filesystem::path, std::shared_ptr<const std::string>> program(
      const std::string& option) = 0;
  /// The items' names, for a problem that needs each of them in every decision.
  virtual const std::vector<std::string>& items() = 0;
};

struct ProblemKind {
  std::string name;         ///< As `--problem` takes it.
  std::string python_name;  ///< Of its class.
  std::string help;
  std::vector<ProblemOption> options = {};
  /// Null for a problem that only a program can supply.
  std::unique_ptr<Problem> (*make)(ProblemArguments&) = nullptr;

  /// For the summary: what one decision does, and a sentence on its costs or limits. In both,
  /// `{option}` stands for that option's value, and `{best}` for "least" or "greatest".
  std::string action;
  std::string terms = {};
  std::string lone_action = {};  ///< If a lone target of a wide table means something else.

  /// What `decide` writes. By default that is an amount of each item, in a long table under
  /// `column`.
  std::string column = "quantity";
  /// If set, it writes these words under `column` instead, joined by semicolons.
  std::vector<std::string> (*words)(const Problem&, const Instance&,
                                    std::span<const double> decision,
                                    std::span<const std::string_view> items) = nullptr;
  /// If set, it writes a column for each of these variables instead.
  const std::vector<std::string>& (*variables)(const Problem&) = nullptr;

  /// The options that hold its `MissCosts`, if a model must be fitted for those.
  std::string under_cost = {}, over_cost = {};
};

/// Each problem's source file defines this for its class.
template <class P>
ProblemKind describe_problem();

const std::vector<ProblemKind>& problem_kinds();
/// Throws `Error` if there is none.
const ProblemKind& problem_kind(std::string_view name);
/// Of any problem, or null.
const ProblemOption* find_problem_option(std::string_view name);

/// For `ProblemKind::words`: the names of the items that a decision takes.
std::vector<std::string> items_taken(const Problem&, const Instance&,
                                     std::span<const double> decision,
                                     std::span<const std::string_view> items);

}  // namespace pllf
