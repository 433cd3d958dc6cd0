// The commands that apply a saved model to a table.

#include <cmath>
#include <iomanip>
#include <iostream>

#include "commands.hpp"
#include "pllf/measures.hpp"
#include "pllf/model_folder.hpp"
#include "summary.hpp"

namespace pllf::cli {
namespace {

struct Applied {
  Applied(const Arguments& arguments, Schema::Use use)
      : model(load_model(arguments.folder)),
        table(arguments.table, model.schema.needed_columns(use), arguments.spelling),
        rows(model.schema.read(table, use)),
        predictions(model.predictor.predict(rows.data)) {}

  PosedProblem pose(const Arguments& arguments) {
    return {model.problem.changed(arguments.problem), model.schema, table, rows};
  }

  SavedModel model;
  Table table;
  Rows rows;
  Matrix<double> predictions;
};

void put(const OutputTable& output, const Arguments& arguments) {
  if (arguments.out.empty()) {
    std::cout << to_csv(output);
    return;
  }
  require(!std::filesystem::exists(arguments.out) ||
              !std::filesystem::is_regular_file(arguments.table) ||
              !std::filesystem::equivalent(arguments.out, arguments.table),
          "--out names the input table; choose another name");
  write_csv(output, arguments.out, arguments.force);
}

Matrix<double> read_baseline(const Arguments& arguments, const Applied& applied) {
  const Schema& schema = applied.model.schema;
  const Table theirs(arguments.baseline, schema.targets, arguments.spelling);
  require(theirs.rows() == applied.table.rows(), theirs.file(), " has ", theirs.rows(),
          " rows, but ", applied.table.file(), " has ", applied.table.rows(),
          "; give one prediction per row, in the same order");
  for (const auto& name : schema.targets) read_required_numbers(theirs, theirs.column(name));
  return schema.read_targets(theirs, applied.rows);
}

nlohmann::ordered_json to_json(const Measures& m) {
  return {{"regret", m.regret},
          {"normalised_regret", m.normalised_regret},
          {"rmse", m.rmse},
          {"quotient_error", m.quotient_error},
          {"bias", m.bias}};
}

void print(const Measures& ours, const std::optional<Measures>& theirs) {
  std::cout << ours.decisions << " decisions";
  if (ours.complete < ours.decisions) {
    std::cout << "; regret is scored on the " << ours.complete << " complete ones";
  }
  std::cout << ".\n";
  if (theirs) std::cout << std::setw(38) << "pllf" << std::setw(12) << "baseline" << '\n';
  const auto line = [&](const char* name, double Measures::* member) {
    if (std::isnan(ours.*member)) return;
    std::cout << "  " << std::left << std::setw(24) << name << std::right << std::setw(12)
              << figure(ours.*member);
    if (theirs) std::cout << std::setw(12) << figure((*theirs).*member);
    std::cout << '\n';
  };
  line("mean regret", &Measures::regret);
  line("normalised regret", &Measures::normalised_regret);
  line("RMSE", &Measures::rmse);
  line("quotient error", &Measures::quotient_error);
  line("bias (predicted - true)", &Measures::bias);
}

}  // namespace

void predict(const Arguments& arguments) {
  const Applied applied(arguments, Schema::Use::predicting);
  put(to_columns(applied.model.schema.targets, applied.rows.in_table_order(applied.predictions)),
      arguments);
}

void decide(const Arguments& arguments) {
  Applied applied(arguments, Schema::Use::predicting);
  const auto posed = applied.pose(arguments);
  put(posed.describe(pllf::decide(posed.problem(), applied.rows.data, applied.predictions)),
      arguments);
}

void evaluate(const Arguments& arguments) {
  Applied applied(arguments, Schema::Use::evaluating);
  const auto posed = applied.pose(arguments);
  const Hindsight hindsight(posed.problem(), applied.rows.data);
  const Measures ours = measure(hindsight, applied.predictions);
  require(!std::isnan(ours.regret), "no decision in ", applied.table.file(),
          " has all its targets, so regret cannot be scored");
  auto report = to_json(ours);
  report.update({{"decisions", ours.decisions}, {"complete_decisions", ours.complete}});

  std::optional<Measures> theirs;
  Comparison paired;
  if (!arguments.baseline.empty()) {
    const auto predictions = read_baseline(arguments, applied);
    theirs = measure(hindsight, predictions);
    paired = compare(hindsight.regrets(applied.predictions), hindsight.regrets(predictions),
                     applied.rows.data.decision_weights());
    report["baseline"] = to_json(*theirs);
    report["gain"] = {
        {"mean", paired.gain.mean}, {"low", paired.gain.low}, {"high", paired.gain.high}};
  }
  if (arguments.json) {
    std::cout << report.dump(2) << '\n';
    return;
  }
  print(ours, theirs);
  if (const auto& column = applied.model.schema.layout.sample_weight; !column.empty()) {
    std::cout << (applied.rows.data.weights.empty() ? "Not weighted: the table has no column \""
                                                    : "Weighted by \"")
              << column << "\".\n";
  }
  if (theirs) std::cout << "Regret against the baseline: " << verdict(paired) << ".\n";
}

}  // namespace pllf::cli
