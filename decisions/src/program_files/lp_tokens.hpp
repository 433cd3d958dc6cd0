#pragma once

#include <string_view>
#include <vector>

#include "program_files/program_text.hpp"

namespace pllf {

/// A piece of an `.lp` file.
struct Token {
  enum Kind : char { word, number, sign, comparison, colon, symbol, end };

  Kind kind = end;
  std::string_view text = {};
  /// A number's value, a sign's 1 or -1, and for `<=`, `=` and `>=`, -1, 0 and 1.
  double value = 0;
  size_t line = 0, column = 0;
  bool first = true;  ///< On its line.
};

/// Whether the file begins as PuLP begins it. PuLP lets a name start with a digit.
bool from_pulp(std::string_view text);

/// The tokens without the comments, and then one of the kind `end`.
std::vector<Token> lp_tokens(std::string_view text, Draft& draft);

}  // namespace pllf
