#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "pllf/problem.hpp"

namespace pllf {

/// Any linear or mixed-integer program, solved by HiGHS. The sense and the costs of the variables
/// that are not items come from the file; the objective's constant is dropped. Each decision is
/// checked against the program, and a solve throws `Error` rather than return one that breaks it.
class LinearProgram final : public Problem {
 public:
  struct Options {
    std::filesystem::path file;      ///< `.lp` or `.mps`
    std::vector<std::string> items;  ///< The variables whose coefficients are predicted.
    /// By name, a row's right-hand side or the value that a variable is fixed at. That value must
    /// be one that the file allows, unless the file fixes the variable too.
    std::map<std::string, Setting> set = {};
    /// Otherwise a small program without whole-number variables is solved again by pivots from
    /// a basis that HiGHS found, and by HiGHS only where that answer fails its check.
    bool highs_only = false;
    std::shared_ptr<const std::string> content = {};  ///< The file's, if it is already read.
  };
  /// Throws `Error` for a file that is no such program, with the line, or that lacks a name.
  explicit LinearProgram(const Options& options);
  ~LinearProgram() override;

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  void minimise_each(const Instance& instance, const Matrix<double>& costs,
                     Matrix<double>& decisions) const override;
  double cost(const Instance& instance, std::span<const double> costs,
              std::span<const double> decision) const override;
  /// Refuses a program that is infeasible, or that some prediction would make unbounded.
  void check(const Instance& instance) const override;
  double sign() const override;
  size_t extra_variables() const override;
  bool expensive() const override { return true; }
  bool slow() const override;

  /// The names of a decision's variables: the items, then the rest.
  const std::vector<std::string>& variables() const;

 private:
  class Solver;
  std::unique_ptr<Solver> solver_;
};

}  // namespace pllf
