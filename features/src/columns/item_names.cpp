#include "pllf/item_names.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "pllf/names.hpp"

namespace pllf {
namespace {

using Words = std::vector<std::string>;

// Parted at punctuation, between letters and digits, and before a capital: `lag7_NewYork` has four.
Words words_of(std::string_view name) {
  enum Kind : unsigned char { mark, digit, lower, upper };
  const auto kind_of = [](unsigned char c) {
    if (c >= '0' && c <= '9') return digit;
    if (c >= 'A' && c <= 'Z') return upper;
    return (c >= 'a' && c <= 'z') || c >= 0x80 ? lower : mark;
  };
  Words words;
  Kind last = mark;
  for (const char c : name) {
    // A letter beyond ASCII may be of either case, so it starts no word and ends none.
    const Kind kind = static_cast<unsigned char>(c) >= 0x80 && last == upper ? upper : kind_of(c);
    if (kind != mark && kind != last && (last != upper || kind != lower)) words.emplace_back();
    if (kind != mark) words.back() += c;
    last = kind;
  }
  for (auto& word : words) word = fold(word);
  return words;
}

// The words joined up, so that `NewYork` and `new_york` are alike, but `1_23` and `12_3` are not.
std::string key_of(std::span<const std::string> words) {
  const auto number = [](char c) { return c >= '0' && c <= '9'; };
  std::string key;
  for (const auto& word : words) {
    key +=
        !key.empty() && !word.empty() && number(key.back()) && number(word[0]) ? " " + word : word;
  }
  return key;
}

// Each target by its name without the first and last words that all of them share.
std::map<std::string, size_t> items_of(std::span<const std::string> targets) {
  std::vector<Words> names;
  for (const auto& target : targets) names.push_back(words_of(target));
  for (int side = 0; side < 2; ++side) {
    auto shared = std::ssize(names[0]);
    for (const auto& name : names) {
      shared = std::min({shared, std::ranges::mismatch(name, names[0]).in1 - name.begin(),
                         std::max<std::ptrdiff_t>(std::ssize(name) - 1, 0)});
    }
    for (auto& name : names) {
      name.erase(name.begin(), name.begin() + shared);
      std::ranges::reverse(name);
    }
  }
  std::map<std::string, size_t> items;
  for (size_t t = 0; t < names.size(); ++t) items[key_of(names[t])] = t;
  return items;
}

}  // namespace

std::vector<std::vector<size_t>> families_by_name(std::span<const std::string> targets,
                                                  std::span<const std::string> names) {
  if (targets.size() < 2 || names.size() < targets.size()) return {};
  constexpr size_t kMostWords = 24;
  const auto items = items_of(targets);
  // By what stands before and after the item: each item's name.
  std::map<std::pair<std::string, std::string>, std::map<size_t, size_t>> found;
  for (size_t j = 0; j < names.size(); ++j) {
    const Words all = words_of(names[j]);
    const std::span words(all);
    for (size_t first = 0; first < words.size() && words.size() <= kMostWords; ++first) {
      for (size_t last = first + 1; last <= words.size(); ++last) {
        const auto item = items.find(key_of(words.subspan(first, last - first)));
        if (item == items.end()) continue;
        found[{key_of(words.first(first)), key_of(words.subspan(last))}].emplace(item->second, j);
      }
    }
  }
  std::vector<std::vector<size_t>> families;
  std::set<size_t> taken;
  for (const auto& [around, members] : found) {
    std::vector<size_t> family;
    for (const auto& [item, j] : members) {
      if (!taken.contains(j)) family.push_back(j);
    }
    if (family.size() < targets.size()) continue;
    taken.insert(family.begin(), family.end());
    families.push_back(std::move(family));
  }
  return families;
}

}  // namespace pllf
