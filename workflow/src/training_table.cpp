#include "pllf/training_table.hpp"

#include <cmath>
#include <ranges>

#include "pllf/names.hpp"
#include "pllf/shared_dates.hpp"
#include "pllf/target_copies.hpp"
#include "steady_growth.hpp"

namespace pllf {
namespace {

// A column of origins or destinations holds names, even if the nodes are numbered.
ColumnRoles with_node_categories(ColumnRoles roles, const ProblemSpec& spec, const Table& table) {
  for (const auto& option : spec.of_type(ProblemOption::Type::node)) {
    const auto& name = spec.options.at(option);
    if (table.find(name) && !find_name(roles.categorical, name)) roles.categorical.push_back(name);
  }
  return roles;
}

// Whether each pattern's first target stands after those of the patterns before it.
bool in_given_order(const Schema& schema) {
  std::vector<size_t> firsts;
  for (const auto& pattern : schema.layout.targets) {
    const auto own = [&](const std::string& name) { return matches(pattern, name); };
    auto first = std::ranges::find(schema.targets, pattern);
    if (first == schema.targets.end()) first = std::ranges::find_if(schema.targets, own);
    if (first != schema.targets.end()) firsts.push_back(first - schema.targets.begin());
  }
  return std::ranges::is_sorted(firsts);
}

}  // namespace

TrainingTable::TrainingTable(const Table& table, const JobOptions& options,
                             std::shared_ptr<const Problem> custom, const RecipeFile* recipe)
    : spec(recipe ? recipe->problem.changed(options.problem) : options.problem),
      schema(Schema::fit(
          table,
          with_node_categories(recipe ? recipe->layout.changed(options.roles) : options.roles, spec,
                               table),
          spec.possible_columns(), recipe ? &recipe->earlier : nullptr, options.single)),
      rows(schema.read(table, Schema::Use::training)),
      reordered(!in_given_order(schema)),
      warnings(copies_of_targets(schema, rows.data)),
      names_(table.only(schema.grouped() ? table.find(schema.layout.group) : std::nullopt)) {
  schema.require_effect(table, options.roles, recipe ? &recipe->earlier : nullptr);
  std::ranges::copy(std::views::values(rows.notices), std::back_inserter(warnings));
  if (recipe && recipe->lists_by_order) {
    ProblemSpec earlier = recipe->problem;
    earlier.name_lists(schema.items);
    spec = earlier.changed(options.problem);
  }
  if (reordered) {
    spec.refuse_bare_lists(schema, "--targets has them in another order than the table");
  }
  spec.hold_files();
  problem = TableProblem(spec, schema, table, rows, std::move(custom)).shared();
  spec.name_lists(schema.items);
  // Recorded so that the targets stay gains if the problem is changed later.
  if (problem->sign() < 0) spec.options["maximize"] = "true";
  costs = FittedCosts::of(spec, schema, table, rows);
  schema.habits = table.habits();
  extend_steady_trends(schema, rows.data);

  if (rows.in_time_order) {
    date_column = table.names()[table.column(schema.layout.time)];
    return;
  }
  // Only folds and the codes of categories go by the dates.
  if (recipe && rows.data.roles.categories.empty()) return;
  if (auto shared = SharedDates::find(table, schema, rows)) {
    date_column = shared->column;
    rows.data.dates = std::move(shared->dates);
  }
}

std::vector<size_t> TrainingTable::label_counts() const {
  const Dataset& data = rows.data;
  std::vector<size_t> counts(data.targets());
  for (size_t row = 0; row < data.rows(); ++row) {
    for (size_t t = 0; t < counts.size() && data.weight(row) > 0; ++t) {
      counts[t] += std::isnan(data.labels(row, t)) ? 0 : 1;
    }
  }
  return counts;
}

std::string TrainingTable::name_of(size_t decision) const {
  const size_t row = rows.source[rows.data.first_row(decision)];
  if (!schema.grouped()) return concat("Row ", names_.line(row));
  return concat(names_.text(row, names_.column(schema.layout.group)), " (row ", names_.line(row),
                ')');
}

TrainingTable TrainingTable::read(const std::filesystem::path& file, const JobOptions& options,
                                  const RecipeFile* recipe) {
  const ColumnRoles roles = recipe ? recipe->layout.changed(options.roles) : options.roles;
  require(!roles.targets.empty(), "name the columns to predict with --targets");
  TrainingTable training(Table(file, roles.named_columns(), options.spelling()), options, nullptr,
                         recipe);
  release_table_memory();
  return training;
}

std::string TrainingTable::title() const { return std::filesystem::path(names_.file()).filename(); }

}  // namespace pllf
