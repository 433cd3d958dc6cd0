#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "pllf/error.hpp"
#include "program_files/program.hpp"

/// What the readers of the two formats share. HiGHS's own readers skip what they do not understand.
namespace pllf {

Program read_lp(std::string name, std::string_view text);
Program read_mps(std::string name, std::string_view text);

inline constexpr std::string_view kBlanks = " \t\r\n\f\v";

std::string lower_case(std::string_view text);
/// Whether the word means to maximise or to minimise, or none if it is another word.
std::optional<bool> maximises(std::string_view word);
/// Whether the file begins with the comment that OR-Tools signs with.
bool from_or_tools(std::string_view text);

/// A program that is being read.
class Draft {
 public:
  explicit Draft(std::string name) : program{.name = std::move(name)} {}

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    fail(program.name, ", line ", line, ": ", cause...);
  }
  template <class... Parts>
  void expect(bool condition, const Parts&... cause) const {
    if (!condition) refuse(cause...);
  }
  [[noreturn]] void refuse_feature(std::string_view feature) const;

  bool knows(std::string_view name) const { return numbers_.contains(name); }
  /// Its number, which a new name is given. The name must outlive the draft.
  size_t variable(std::string_view name);
  /// States a variable's bounds. A second statement may only narrow the first.
  void bound(size_t variable, std::optional<double> lower, std::optional<double> upper);
  bool bounded(size_t variable) const { return notes_[variable].line > 0; }
  void make_binary(size_t variable);

  /// Adds up repeated terms, and refuses bounds that no value meets.
  Program finish() &&;

  Program program;
  size_t line = 1;  ///< The one being read.

 private:
  struct Note {
    size_t line = 0;                    // Of its last bound.
    bool lower = false, upper = false;  // Which bounds were stated.
    bool binary = false;
  };

  std::unordered_map<std::string_view, size_t> numbers_;
  std::vector<Note> notes_;
};

}  // namespace pllf
