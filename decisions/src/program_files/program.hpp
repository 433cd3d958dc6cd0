#pragma once

#include <filesystem>
#include <limits>
#include <string>
#include <vector>

namespace pllf {

/// A linear or mixed-integer program as its file states it, less the objective's constant.
struct Program {
  static constexpr double kUnlimited = std::numeric_limits<double>::infinity();

  struct Variable {
    std::string name;
    double cost = 0;
    double lower = 0, upper = kUnlimited;
    bool whole = false;
    bool semi = false;  ///< Whether it may also be 0, whatever its bounds.
  };
  struct Term {
    size_t variable;
    double factor;
  };
  struct Row {
    std::string name;  ///< May be empty.
    size_t line = 0;
    double lower = -kUnlimited, upper = kUnlimited;
    std::vector<Term> terms = {};  ///< At most one per variable, and none is 0.
  };

  /// Reads an `.lp` or `.mps` file, or the content that it had. Throws `Error` with the line of
  /// whatever it cannot be sure of.
  static Program read(const std::filesystem::path& file, const std::string* content = nullptr);

  std::string name;  ///< The file's.
  bool maximize = false;
  std::vector<Variable> variables;  ///< In order of first appearance, which saved models rely on.
  std::vector<Row> rows;
};

/// Bounds that replace the file's for one solve. The rows are numbered after the variables.
struct Limits {
  size_t variable;
  double lower, upper;

  bool operator==(const Limits&) const = default;
};

enum class Outcome : char { optimal, infeasible, unbounded, unsure };

}  // namespace pllf
