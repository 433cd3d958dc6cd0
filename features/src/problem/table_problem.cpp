#include "pllf/table_problem.hpp"

#include "problem/table_arguments.hpp"

namespace pllf {

TableProblem::TableProblem(const ProblemSpec& spec, const Schema& schema, const Table& table,
                           DecisionRows& rows, std::shared_ptr<const Problem> custom)
    : kind_(&spec.kind()),
      schema_(&schema),
      table_(&table),
      rows_(&rows),
      problem_(build_problem(spec, schema, table, rows, std::move(custom))) {
  try {
    check(*problem_, rows.data, schema.targets.size());
  } catch (const DecisionError& error) {
    fail(table.where(rows.source[rows.data.first_row(error.decision)]), ": ", error.cause);
  }
}

std::vector<std::string_view> TableProblem::item_names(size_t decision) const {
  if (!schema_->grouped()) return {schema_->items.begin(), schema_->items.end()};
  const size_t column = table_->column(schema_->layout.item);
  const Dataset& data = rows_->data;
  std::vector<std::string_view> names;
  for (size_t row = data.first_row(decision); row < data.first_row(decision + 1); ++row) {
    names.push_back(table_->text(rows_->source[row], column));
  }
  return names;
}

const std::vector<std::string>& TableProblem::variables() const {
  return kind_->variables != nullptr ? kind_->variables(*problem_) : schema_->items;
}

OutputTable TableProblem::describe(const Decisions& decisions) const {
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

  OutputTable output;
  if (kind_->words != nullptr) {
    std::vector<std::string> lists(decisions.size());
    for (size_t i = 0; i < decisions.size(); ++i) {
      const auto instance = Instance::of(data, i, schema_->targets.size());
      for (const auto& word : kind_->words(*problem_, instance, decisions[i], item_names(i))) {
        lists[i] += (lists[i].empty() ? "" : ";") + word;
      }
    }
    output = {{kind_->column, std::move(lists)}};
  } else if (kind_->variables != nullptr || !schema_->grouped()) {
    output = to_columns(variables(), {decisions.size(), variables().size(), amounts});
  } else {
    const auto all = index_range(0, table_->rows());
    const auto in_order = rows_->in_table_order({all.size(), 1, amounts});
    return {copied(schema_->layout.group, all),
            copied(schema_->layout.item, all),
            {kind_->column, std::vector(in_order.begin(), in_order.end())}};
  }
  if (schema_->grouped()) output.insert(output.begin(), copied(schema_->layout.group, first_rows));
  return output;
}

}  // namespace pllf
