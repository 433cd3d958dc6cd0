#include "pllf/problem_spec.hpp"

#include <ranges>

#include "pllf/item_list.hpp"
#include "pllf/names.hpp"

namespace pllf {
namespace {

using enum ProblemOption::Type;

std::vector<std::string> names_where(const ProblemSpec& spec, auto wanted) {
  std::vector<std::string> names;
  for (const auto& name : std::views::keys(spec.options)) {
    const ProblemOption* option = find_problem_option(name);
    if (option != nullptr && wanted(*option)) names.push_back(name);
  }
  return names;
}

std::vector<ItemList> bare_lists(const ProblemSpec& spec, size_t items) {
  std::vector<ItemList> lists;
  for (const auto& name : spec.of_type(per_item)) lists.emplace_back(name, spec.options.at(name));
  std::erase_if(lists, [&](auto& list) { return !list.bare() || list.values.size() != items; });
  return lists;
}

}  // namespace

const ProblemKind& ProblemSpec::kind() const {
  require(options.contains("problem"), "say what is decided with --problem");
  return problem_kind(options.at("problem"));
}

ProblemSpec ProblemSpec::changed(const ProblemSpec& changes) const {
  const auto kind = changes.options.find("problem");
  if (kind != changes.options.end() && options.contains("problem") &&
      kind->second != options.at("problem")) {
    ProblemSpec other = changes;
    // Gains stay gains.
    if (options.contains("maximize")) other.options.insert(*options.find("maximize"));
    return other;
  }
  ProblemSpec result = changes;
  for (const auto& [name, content] : held) {
    if (!changes.options.contains(name)) result.held[name] = content;
  }
  result.options.insert(options.begin(), options.end());
  result.set.insert(set.begin(), set.end());
  return result;
}

std::vector<std::string> ProblemSpec::of_type(ProblemOption::Type type) const {
  return names_where(*this, [&](const ProblemOption& option) { return option.type == type; });
}

std::vector<std::string> ProblemSpec::files() const {
  return names_where(*this, [](const ProblemOption& option) { return option.is_file(); });
}

std::vector<std::string> ProblemSpec::possible_columns() const {
  std::vector<std::string> texts;
  std::ranges::copy(std::views::values(set), std::back_inserter(texts));
  for (const auto& [name, text] : options) {
    const ProblemOption* option = find_problem_option(name);
    if (name == "problem" || (option != nullptr && (option->type == flag || option->is_file()))) {
      continue;
    }
    texts.emplace_back(trim(text));
    if (option != nullptr && option->type == per_item) {
      std::ranges::copy(ItemList(name, text).values, std::back_inserter(texts));
    }
  }
  std::erase_if(texts, looks_like_number);
  return texts;
}

void ProblemSpec::name_lists(std::span<const std::string> items) {
  for (const ItemList& list : bare_lists(*this, items.size())) {
    options[list.option] = list.named(items);
  }
}

void ProblemSpec::refuse_bare_lists(const Schema& schema, std::string_view why) const {
  const auto lists = bare_lists(*this, schema.items.size());
  if (lists.empty()) return;
  fail("--", lists[0].option, " must name its items, since ", why, "; write it as ",
       schema.items[0], "=VALUE,", schema.items[1], "=VALUE",
       schema.items.size() > 2 ? ",..." : "");
}

void ProblemSpec::hold_files() {
  for (const auto& name : files()) {
    if (!held.contains(name)) held[name] = std::make_shared<std::string>(read_file(options[name]));
  }
}

HeldFile ProblemSpec::content(const std::string& option) const {
  return held.contains(option) ? held.at(option) : nullptr;
}

}  // namespace pllf
