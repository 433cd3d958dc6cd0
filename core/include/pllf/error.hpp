#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace pllf {

/// What pllf throws for bad input. The message names the thing, the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The arguments, streamed one after another.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// A range of words, as "a, b and c".
std::string joined(const auto& words, const char* last = " and ") {
  std::string text;
  for (std::size_t k = 0; k < words.size(); ++k) {
    text += concat(k == 0 ? "" : k + 1 < words.size() ? ", " : last, words[k]);
  }
  return text;
}

template <class... Parts>
[[noreturn]] void fail(const Parts&... message) {
  throw Error(concat(message...));
}

template <class... Parts>
void require(bool condition, const Parts&... message) {
  if (!condition) [[unlikely]] {
    fail(message...);
  }
}

}  // namespace pllf
