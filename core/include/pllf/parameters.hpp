#pragma once

#include <array>
#include <charconv>
#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "pllf/error.hpp"

/// A learner's options as text and back. An options struct lists its members in `fields(visit)`.
namespace pllf {

using Parameters = std::map<std::string, std::string>;

/// The shortest text that reads back as the same number.
template <class T>
std::string to_text(T number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number).ptr};
}
inline std::string to_text(bool flag) { return flag ? "true" : "false"; }
template <class T>
std::string to_text(const std::vector<T>& list) {
  std::string text;
  for (const T& item : list) text += (text.empty() ? "" : ",") + to_text(item);
  return text;
}

/// Whether the whole text was a value of this type.
template <class T>
bool from_text(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}
inline bool from_text(std::string_view text, bool& flag) {
  flag = text == "true";
  return flag || text == "false";
}
template <class T>
bool from_text(std::string_view text, std::vector<T>& list) {
  list.clear();
  for (const auto item : std::views::split(text, ',')) {
    if (!from_text(std::string_view(item.begin(), item.end()), list.emplace_back())) return false;
  }
  return true;
}

template <class Options>
Parameters to_parameters(Options options) {
  Parameters parameters;
  options.fields([&](const char* name, const auto& value) { parameters[name] = to_text(value); });
  return parameters;
}

template <class Options>
Options from_parameters(Parameters parameters) {
  Options options;
  std::string names;
  options.fields([&](const char* name, auto& value) {
    names += concat(names.empty() ? "" : ", ", name);
    const auto given = parameters.extract(name);
    if (given && !from_text(given.mapped(), value)) {
      fail("the parameter ", name, " cannot be \"", given.mapped(), '"');
    }
  });
  if (!parameters.empty()) {
    fail("there is no parameter \"", parameters.begin()->first, "\"; there are ", names);
  }
  return options;
}

}  // namespace pllf
