#include "pllf/apply.hpp"

#include <ranges>
#include <set>

#include "pllf/file_parts.hpp"

namespace pllf {

namespace fs = std::filesystem;

ModelOnFile::ModelOnFile(fs::path folder, fs::path table, JobOptions options, Note note)
    : folder_(std::move(folder)),
      table_(std::move(table)),
      options_(std::move(options)),
      note_(std::move(note)),
      model_(load_model(folder_)),
      problem_(model_.problem.changed(options_.problem)) {
  options_.validate();
  problem_.hold_files();
}

void ModelOnFile::read(Schema::Use use, BareRows bare_rows,
                       const std::function<void(const Table&, DecisionRows&)>& take) const {
  std::set<std::string> noticed;
  with_threads(options_.thread_count(), [&] {
    for_each_part(table_, model_.schema, use, options_.spelling(), bare_rows,
                  [&](const Table& table, DecisionRows& rows) {
                    for (const auto& [column, notice] : rows.notices) {
                      if (noticed.insert(column).second) note_(notice);
                    }
                    take(table, rows);
                  });
  });
}

TableParts ModelOnFile::predictions() const {
  return [this](const auto& write) {
    read(Schema::Use::predicting, BareRows::keep, [&](const Table& table, DecisionRows& rows) {
      write(to_columns(model_.schema.targets, rows.in_table_order(model_.predict(table, rows))));
    });
  };
}

TableParts ModelOnFile::decisions() const {
  return [this](const auto& write) {
    // A long table's decisions carry their names, and a bare row is of none.
    const auto bare_rows = model_.schema.grouped() ? BareRows::skip : BareRows::keep;
    read(Schema::Use::predicting, bare_rows, [&](const Table& table, DecisionRows& rows) {
      const auto values = model_.predict(table, rows);
      const TableProblem bound = model_.bind_problem(problem_, table, rows);
      write(bound.describe(decide(bound.problem(), rows.data, values)));
    });
  };
}

void ModelOnFile::require_no_input(const fs::path& out) const {
  std::error_code absent;
  if (!fs::exists(out, absent)) return;
  const auto refuse = [&](const fs::path& input, const char* what) {
    require(!fs::is_regular_file(input, absent) || !fs::equivalent(out, input, absent),
            "--out names ", what, ", which even --force does not replace; choose another name");
  };
  refuse(table_, "the input table");
  for (const auto& option : problem_.files()) {
    refuse(problem_.options.at(option), "the problem's file");
  }
  for (const auto& name : std::views::keys(read_model_files(folder_))) {
    refuse(folder_ / name, "a file of the model");
  }
}

}  // namespace pllf
