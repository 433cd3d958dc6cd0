#include "pllf/posed_problem.hpp"

#include <ranges>

#include "item_list.hpp"
#include "pllf/linear_program.hpp"
#include "pllf/names.hpp"
#include "pllf/shortest_path.hpp"
#include "problem_builder.hpp"

namespace pllf {
namespace {

bool is_bare_list(const std::string& option, const std::string& text, size_t items) {
  if (std::ranges::count(ProblemSpec::kListOptions, option) == 0) return false;
  const ItemList list(option, text);
  return list.bare() && list.values.size() == items;
}

}  // namespace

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

std::vector<std::string> ProblemSpec::possible_columns() const {
  std::vector<std::string> texts;
  std::ranges::copy(std::views::values(set), std::back_inserter(texts));
  for (const auto& [name, text] : options) {
    if (name == "problem" || name == "maximize" || std::ranges::count(kFileOptions, name) > 0) {
      continue;
    }
    texts.emplace_back(trim(text));
    if (std::ranges::count(kListOptions, name) == 0) continue;
    std::ranges::copy(ItemList(name, text).values, std::back_inserter(texts));
  }
  std::erase_if(texts, looks_like_number);
  return texts;
}

void ProblemSpec::name_lists(std::span<const std::string> items) {
  for (auto& [name, text] : options) {
    if (is_bare_list(name, text, items.size())) text = ItemList(name, text).named(items);
  }
}

void ProblemSpec::refuse_bare_lists(const Schema& schema, std::string_view why) const {
  for (const auto& [name, text] : options) {
    if (!is_bare_list(name, text, schema.items.size())) continue;
    fail("--", name, " must name its items, since ", why, "; write it as ", schema.items[0],
         "=VALUE,", schema.items[1], "=VALUE", schema.items.size() > 2 ? ",..." : "");
  }
}

void ProblemSpec::hold_files() {
  for (const char* name : kFileOptions) {
    if (!options.contains(name) || held.contains(name)) continue;
    held[name] = std::make_shared<std::string>(read_file(options[name]));
  }
}

HeldFile ProblemSpec::content(const std::string& option) const {
  return held.contains(option) ? held.at(option) : nullptr;
}

PosedProblem::PosedProblem(const ProblemSpec& spec, const Schema& schema, const Table& table,
                           Rows& rows, std::shared_ptr<const Problem> custom)
    : schema_(&schema),
      table_(&table),
      rows_(&rows),
      problem_(build_problem(spec, schema, table, rows, std::move(custom))) {
  kind_ = spec.options.at("problem");
  try {
    check(*problem_, rows.data, schema.targets.size());
  } catch (const DecisionError& error) {
    fail(table.where(rows.source[rows.data.first_row(error.decision)]), ": ", error.cause);
  }
}

std::string PosedProblem::item_name(size_t decision, size_t item) const {
  if (!schema_->grouped()) return schema_->items[item];
  const size_t row = rows_->source[rows_->data.first_row(decision) + item];
  return std::string(table_->text(row, table_->column(schema_->layout.item)));
}

OutputTable PosedProblem::describe(const Decisions& decisions) const {
  const Dataset& data = rows_->data;
  const auto copied = [&](const std::string& name, const std::vector<size_t>& rows) {
    std::vector<std::string> texts;
    const size_t column = table_->column(name);
    for (const size_t row : rows) texts.emplace_back(table_->text(row, column));
    return OutputColumn{name, std::move(texts)};
  };
  std::vector<double> amounts;
  std::vector<size_t> first_rows;
  for (size_t i = 0; i < decisions.size(); ++i) {
    amounts.insert(amounts.end(), decisions[i].begin(), decisions[i].end());
    first_rows.push_back(rows_->source[data.first_row(i)]);
  }

  const bool per_item = kind_ == "newsvendor" || kind_ == "portfolio" || kind_ == "custom";
  if (per_item && schema_->grouped()) {
    const auto all = index_range(0, table_->rows());
    const auto in_order = rows_->in_table_order({all.size(), 1, amounts});
    return {copied(schema_->layout.group, all),
            copied(schema_->layout.item, all),
            {kind_ == "portfolio" ? "weight" : "quantity",
             std::vector(in_order.begin(), in_order.end())}};
  }

  OutputTable output;
  if (per_item || kind_ == "lp") {
    const auto* program = dynamic_cast<const LinearProgram*>(problem_.get());
    const auto& names = program != nullptr ? program->variables() : schema_->items;
    output = to_columns(names, {decisions.size(), names.size(), amounts});
  } else {
    const auto* path = dynamic_cast<const ShortestPath*>(problem_.get());
    const bool difference = kind_ == "choice" && !schema_->grouped() && schema_->items.size() == 1;
    std::vector<std::string> lists(decisions.size());
    for (size_t i = 0; i < decisions.size(); ++i) {
      auto taken = index_range(0, decisions[i].size());
      std::erase_if(taken, [&](size_t item) { return decisions[i][item] == 0; });
      if (path != nullptr) {
        taken = path->route(Instance::of(data, i, schema_->targets.size()), decisions[i]);
      }
      for (const size_t item : taken) {
        lists[i] += (lists[i].empty() ? "" : ";") + item_name(i, item);
      }
      if (difference) lists[i] = taken.empty() ? "second" : "first";
    }
    const auto* const plural = path != nullptr ? "path" : "items";
    output = {{kind_ == "choice" ? "choice" : plural, std::move(lists)}};
  }
  if (schema_->grouped()) output.insert(output.begin(), copied(schema_->layout.group, first_rows));
  return output;
}

}  // namespace pllf
