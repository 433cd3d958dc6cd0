#include "problem/table_arguments.hpp"

#include <algorithm>
#include <ranges>

#include "pllf/item_list.hpp"
#include "pllf/keys.hpp"
#include "pllf/names.hpp"
#include "problem/problem_files.hpp"

namespace pllf {
namespace {

// Each column that an option names becomes one of `Dataset::known`.
class TableArguments final : public ProblemArguments {
 public:
  TableArguments(const ProblemSpec& spec, const Schema& schema, const Table& table,
                 DecisionRows& rows)
      : spec_(spec), kind_(spec.kind()), schema_(schema), table_(table), rows_(rows) {}

  std::shared_ptr<const Problem> build(std::shared_ptr<const Problem> custom) {
    require(custom || kind_.make != nullptr,
            "this model's problem is a function of its maker's; name another with --problem");
    auto unused = spec_.options;
    for (size_t k = 0; custom && unused.erase(concat("known", k)) > 0; ++k) {
      const size_t column = table_.column(option(concat("known", k)));
      known(column, read_required_numbers(table_, column), false);
    }
    auto problem = custom ? std::move(custom) : kind_.make(*this);
    require(!flag("maximize") || problem->sign() < 0,
            "the targets are gains (--maximize), but this ", kind_.name, " problem minimises");
    if (!spec_.set.empty()) unused["set"];
    for (const char* name : {"problem", "maximize"}) unused.erase(name);
    for (const ProblemOption& own : kind_.options) unused.erase(own.name);
    if (!unused.empty()) {
      fail("--", unused.begin()->first, " is not an option of --problem ", kind_.name);
    }
    if (!known_.empty()) rows_.data.known = {rows_.source.size(), known_.size()};
    for (size_t k = 0; k < known_.size(); ++k) {
      for (size_t i = 0; i < known_[k].size(); ++i) rows_.data.known(i, k) = known_[k][i];
    }
    return problem;
  }

  bool flag(const std::string& name) override {
    return spec_.options.contains(name) && option(name) == "true";
  }

  Setting number(const std::string& name) override { return setting(name, option(name), true); }

  PerItem per_item(const std::string& name) override {
    const auto& text = option(name);
    if (table_.find(text)) return {setting(name, text, false)};
    const ItemList list(name, text);
    if (list.names.empty() && !list.bare()) return {setting(name, text, false)};
    if (list.bare()) {
      list.of(schema_.items);
      if (schema_.grouped()) spec_.refuse_bare_lists(schema_, "a long table's items have no order");
      std::vector<size_t> columns;
      for (const auto& target : schema_.targets) {
        if (const auto j = table_.find(target)) columns.push_back(*j);
      }
      if (!std::ranges::is_sorted(columns)) {
        spec_.refuse_bare_lists(schema_, "this table has them in another order than the model");
      }
    }
    if (schema_.grouped()) {  // By row, so that a decision may have any of the items.
      const auto values = item_values(name, text, schema_, table_, rows_);
      known_.emplace_back(values.begin(), values.end());
      return {Known{known_.size() - 1}};
    }
    PerItem each;
    for (const auto& part : list.of(schema_.items)) {
      each.settings.push_back(setting(name, part, false));
    }
    return each;
  }

  Setting node(const std::string& name, const Graph& graph) override {
    const Numbering nodes(graph.node_names);
    const auto& text = option(name);
    const auto fixed = nodes.find(text);
    const auto column = table_.find(text);
    require(!fixed || !column || find_name(schema_.targets, text), "--", name, ": \"", text,
            "\" is both a node and a column; rename one");
    if (fixed) return static_cast<double>(*fixed);
    if (!column) {
      fail("--", name, ": \"", text, "\" is neither a node of the graph nor a column of ",
           table_.file());
    }
    std::vector<double> numbers;
    for (size_t row = 0; row < table_.rows(); ++row) {
      const auto own = nodes.find(table_.text(row, *column));
      if (!own) {
        fail(table_.where(row, *column), ": the graph has no node \"", table_.text(row, *column),
             '"');
      }
      numbers.push_back(static_cast<double>(*own));
    }
    return known(*column, numbers, true);
  }

  std::map<std::string, Setting> settings() override {
    std::map<std::string, Setting> each;
    for (const auto& [name, value] : spec_.set) each[name] = setting("set", value, true);
    return each;
  }

  Graph graph(const std::string& name) override {
    return read_graph(option(name), spec_.content(name), items());
  }

  Matrix<double> matrix(const std::string& name) override {
    return read_item_matrix({option(name), items(), table_.spelling(), spec_.content(name)},
                            schema_.items);
  }

  std::pair<std::filesystem::path, HeldFile> program(const std::string& name) override {
    return {option(name), spec_.content(name)};
  }

  const std::vector<std::string>& items() override {
    if (!schema_.grouped()) return schema_.items;
    const Numbering places(schema_.items);
    const size_t column = table_.column(schema_.layout.item);
    const Dataset& data = rows_.data;
    for (size_t i = 0; i < data.decisions(); ++i) {
      const auto own = std::span(rows_.source).subspan(data.first_row(i), data.row_count(i));
      size_t in_place = 0;
      for (size_t k = 0; k < own.size(); ++k) {
        const auto item = places.find(table_.text(own[k], column));
        if (!item) {
          fail(table_.where(own[k], column), ": the model has no item \"",
               table_.text(own[k], column), '"');
        }
        in_place += *item == k ? 1 : 0;
      }
      if (in_place == schema_.items.size()) continue;
      fail(table_.where(own[0]), ": its decision lacks the item \"", schema_.items[in_place],
           "\", which --problem ", kind_.name,
           " needs; add its row, with an empty target if that is unknown");
    }
    return schema_.items;
  }

 private:
  const std::string& option(const std::string& name) const {
    require(spec_.options.contains(name), "--problem ", kind_.name, " needs --", name);
    return spec_.options.at(name);
  }

  Setting known(size_t column, const std::vector<double>& values, bool per_decision) {
    const auto& own = known_.emplace_back(rows_.arranged(values));
    const Dataset& data = rows_.data;
    for (size_t i = 0; per_decision && i < data.decisions(); ++i) {
      for (size_t row = data.first_row(i); row < data.first_row(i + 1); ++row) {
        if (own[row] == own[data.first_row(i)]) continue;
        fail(table_.where(rows_.source[row], column),
             ": it differs from the other rows of its decision");
      }
    }
    return Known{known_.size() - 1};
  }

  Setting setting(const std::string& name, std::string_view text, bool per_decision) {
    const auto source = number_or_column(name, text, table_);
    const auto* column = std::get_if<size_t>(&source);
    if (column == nullptr) return std::get<double>(source);
    return known(*column, read_required_numbers(table_, *column), per_decision);
  }

  const ProblemSpec& spec_;
  const ProblemKind& kind_;
  const Schema& schema_;
  const Table& table_;
  DecisionRows& rows_;
  std::vector<std::vector<double>> known_;
};

}  // namespace

std::shared_ptr<const Problem> build_problem(const ProblemSpec& spec, const Schema& schema,
                                             const Table& table, DecisionRows& rows,
                                             std::shared_ptr<const Problem> custom) {
  return TableArguments(spec, schema, table, rows).build(std::move(custom));
}

}  // namespace pllf
