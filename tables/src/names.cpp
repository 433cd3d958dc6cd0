#include "pllf/names.hpp"

#include <fnmatch.h>
#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <vector>

#include "pllf/parameters.hpp"

namespace pllf {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t swap = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({swap, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

// The name with each run of digits padded, so that comparing text compares their values.
std::string padded(const std::string& name) {
  constexpr size_t kWidth = 20;
  std::string key;
  for (size_t i = 0; i < name.size();) {
    const size_t end = std::min(name.find_first_not_of("0123456789", i), name.size());
    if (end > i) key.append(kWidth - std::min(kWidth, end - i), '0');
    key.append(name, i, std::max<size_t>(end - i, 1));
    i = std::max(end, i + 1);
  }
  return key;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kNoBreak = "\u00a0";
  const auto space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    while (!text.empty() && space(text.front())) text.remove_prefix(1);
    while (!text.empty() && space(text.back())) text.remove_suffix(1);
    if (text.starts_with(kNoBreak)) text.remove_prefix(kNoBreak.size());
    if (text.ends_with(kNoBreak)) text.remove_suffix(kNoBreak.size());
  }
  return text;
}

std::string_view shortened(std::string_view text, size_t most) {
  // Bytes of the form 10xxxxxx continue a character.
  while (most > 0 && most < text.size() &&
         (static_cast<unsigned char>(text[most]) & 0xc0U) == 0x80) {
    --most;
  }
  return text.substr(0, most);
}

std::string fold(std::string_view name) {
  std::string folded(name);
  if (std::ranges::any_of(name, [](unsigned char c) { return c > 127; })) {
    const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> mapped(
        utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(folded.c_str())),
        std::free);
    if (mapped) folded = reinterpret_cast<const char*>(mapped.get());
  }
  std::string result;
  for (const unsigned char c : trim(folded)) {
    if (std::isspace(c) == 0) {
      result += static_cast<char>(std::tolower(c));
    } else if (!result.ends_with(' ')) {
      result += ' ';
    }
  }
  return result;
}

std::string fold_value(std::string_view text) {
  auto value = fold(text);
  if (value.size() > 1 && value.ends_with('.') && !value.ends_with("..")) value.pop_back();
  return value;
}

bool matches(std::string_view pattern, std::string_view name) {
  const auto glob = fold(pattern);
  const auto text = fold(name);
  return glob == text || fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

std::optional<size_t> find_name(std::span<const std::string> names, std::string_view name) {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find(names, fold(name), fold);
  if (found == names.end()) return std::nullopt;
  return found - names.begin();
}

bool natural_less(const std::string& a, const std::string& b) {
  const auto key = [](const std::string& name) {
    double number = 0;
    const bool numeric = from_text(name, number) && std::isfinite(number);
    return std::tuple(!numeric, numeric ? number : 0, padded(name), name);
  };
  return key(a) < key(b);
}

std::optional<std::string> nearest(std::span<const std::string> names, std::string_view name) {
  if (names.empty()) return {};
  constexpr size_t kCompared = 200;
  const auto distance = [wanted = fold(name.substr(0, kCompared))](const std::string& other) {
    const auto folded = fold(other.substr(0, kCompared));
    const size_t edits = edit_distance(wanted, folded);
    // Two letters that changed places are one slip.
    return edits == 2 && std::ranges::is_permutation(wanted, folded) ? 1 : edits;
  };
  const auto& best = *std::ranges::min_element(names, {}, distance);
  if (3 * distance(best) > std::max<size_t>(name.size(), 3)) return {};
  return best;
}

std::string suggest(std::span<const std::string> names, std::string_view name) {
  if (names.empty()) return {};
  if (const auto near = nearest(names, name)) return concat("; did you mean \"", *near, "\"?");
  constexpr size_t kShown = 12;
  std::string list = "; it has ";
  for (size_t i = 0; i < std::min(kShown, names.size()); ++i) {
    list += concat(i == 0 ? "\"" : ", \"", shortened(names[i], 40), '"');
  }
  return names.size() > kShown ? list + ", ..." : list;
}

}  // namespace pllf
