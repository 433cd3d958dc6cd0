// The commands that apply a saved model to a table.

#include <cmath>
#include <iomanip>
#include <iostream>
#include <ranges>
#include <set>

#include "commands.hpp"
#include "pllf/measures.hpp"
#include "pllf/model_folder.hpp"
#include "pllf/parts.hpp"
#include "pllf/summary.hpp"

namespace pllf::cli {
namespace {

// Shows each column's first notice on the way.
void read_parts(const Arguments& arguments, const Schema& schema, Schema::Use use,
                BareRows bare_rows, auto take) {
  std::set<std::string> noticed;
  for_each_part(arguments.table, schema, use, arguments.spelling, bare_rows,
                [&](const Table& table, Rows& rows) {
                  for (const auto& [column, notice] : rows.notices) {
                    if (noticed.insert(column).second) {
                      std::cerr << "pllf: note: " << notice << '\n';
                    }
                  }
                  take(table, rows);
                });
}

void require_no_input(const Arguments& arguments) {
  namespace fs = std::filesystem;
  const auto refuse = [&](const fs::path& input, const char* what) {
    std::error_code absent;
    require(!fs::is_regular_file(input, absent) || !fs::equivalent(arguments.out, input, absent),
            "--out names ", what, ", which even --force does not replace; choose another name");
  };
  refuse(arguments.table, "the input table");
  for (const char* option : ProblemSpec::kFileOptions) {
    const auto& given = arguments.problem.options;
    if (given.contains(option)) refuse(given.at(option), "the problem's file");
  }
  if (std::error_code absent; !fs::exists(arguments.out, absent)) return;
  for (const auto& name : std::views::keys(read_model_files(arguments.folder))) {
    refuse(fs::path(arguments.folder) / name, "a file of the model");
  }
}

// Writes what `output` makes of each part of the table and the model's predictions for it.
void write_results(const Arguments& arguments, const SavedModel& model, BareRows bare_rows,
                   auto output) {
  const TableParts parts = [&](const auto& write) {
    read_parts(arguments, model.schema, Schema::Use::predicting, bare_rows,
               [&](const Table& table, Rows& rows) {
                 write(output(table, rows, model.predict(table, rows)));
               });
  };
  if (arguments.out.empty()) {
    write_csv(parts, std::cout);
    return;
  }
  require_no_input(arguments);
  write_csv(parts, arguments.out, arguments.force);
}

ProblemSpec problem_of(const Arguments& arguments, const SavedModel& model) {
  ProblemSpec spec = model.problem.changed(arguments.problem);
  spec.hold_files();
  return spec;
}

// Another tool's predictions, read in step with the table, and the regrets of both in pairs.
class Rival {
 public:
  Rival(const Arguments& arguments, const Schema& schema)
      : schema_(schema),
        reader_(arguments.baseline, schema.targets, arguments.spelling, BareRows::keep),
        arguments_(arguments) {}

  // Its file has a row for each of the table's, the bare ones included, as that of `predict` has.
  void add(const Hindsight& hindsight, const Table& truth, const Rows& rows,
           const std::vector<double>& ours) {
    const size_t first = rows_;
    const size_t end = truth.position(truth.rows() - 1) + 1;
    const auto table = reader_.next(end - first);
    rows_ += table ? table->rows() : 0;
    require(rows_ == end, arguments_.baseline, " has ", rows_, " rows, but ", arguments_.table,
            " has more", kRemedy);
    Rows places{.source = rows.source};
    for (size_t& row : places.source) row = truth.position(row) - first;
    const auto values = schema_.read_targets(*table, places);
    for (size_t i = 0; i < values.size(); ++i) {
      if (!std::isnan(values[i])) continue;
      fail(table->where(places.source[i / values.cols()],
                        table->column(schema_.targets[i % values.cols()])),
           ": the prediction is missing");
    }
    const auto theirs = tally_.add(hindsight, values);
    for (size_t i = 0; i < ours.size(); ++i) {
      pairs_.push_back({rows.in_time_order ? rows.data.dates[i] : 0, ours[i], theirs[i],
                        rows.data.decision_weight(i)});
    }
  }

  Measures measures() const { return tally_.measures(); }

  Comparison finish() {
    require(!reader_.next(1), arguments_.table, " has ", rows_, " rows, but ", arguments_.baseline,
            " has more", kRemedy);
    std::ranges::stable_sort(pairs_, {}, &Pair::time);
    const auto series = [&](double Pair::* member) {
      std::vector<double> values;
      for (const Pair& pair : pairs_) values.push_back(pair.*member);
      return values;
    };
    return compare(series(&Pair::ours), series(&Pair::theirs), series(&Pair::weight));
  }

 private:
  static constexpr auto kRemedy = "; give one prediction per row, in the same order";
  struct Pair {
    double time, ours, theirs, weight;
  };
  const Schema& schema_;
  TableReader reader_;
  const Arguments& arguments_;
  size_t rows_ = 0;
  Tally tally_;
  std::vector<Pair> pairs_;
};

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
  const SavedModel model = load_model(arguments.folder);
  write_results(arguments, model, BareRows::keep,
                [&](const Table&, const Rows& rows, const Matrix<double>& values) {
                  return to_columns(model.schema.targets, rows.in_table_order(values));
                });
}

void decide(const Arguments& arguments) {
  const SavedModel model = load_model(arguments.folder);
  const ProblemSpec spec = problem_of(arguments, model);
  // A long table's decisions carry their names, and a bare row is of none.
  write_results(arguments, model, model.schema.grouped() ? BareRows::skip : BareRows::keep,
                [&](const Table& table, Rows& rows, const Matrix<double>& values) {
                  const PosedProblem posed = model.pose(spec, table, rows);
                  return posed.describe(pllf::decide(posed.problem(), rows.data, values));
                });
}

void evaluate(const Arguments& arguments) {
  const SavedModel model = load_model(arguments.folder);
  const ProblemSpec spec = problem_of(arguments, model);
  Tally tally;
  std::optional<Rival> rival;
  if (!arguments.baseline.empty()) rival.emplace(arguments, model.schema);
  bool weighted = false;
  read_parts(arguments, model.schema, Schema::Use::evaluating, BareRows::skip,
             [&](const Table& table, Rows& rows) {
               const PosedProblem posed = model.pose(spec, table, rows);
               const Hindsight hindsight(posed.problem(), rows.data);
               const auto regrets = tally.add(hindsight, model.predict(table, rows));
               if (rival) rival->add(hindsight, table, rows, regrets);
               weighted = !rows.data.weights.empty();
             });
  const Measures ours = tally.measures();
  require(!std::isnan(ours.regret), "no decision in ", arguments.table, " has all its targets",
          weighted ? " and a positive weight" : "", ", so regret cannot be scored");
  auto report = to_json(ours);
  report.update({{"decisions", ours.decisions}, {"complete_decisions", ours.complete}});

  std::optional<Measures> theirs;
  Comparison paired;
  if (rival) {
    paired = rival->finish();
    theirs = rival->measures();
    report["baseline"] = to_json(*theirs);
    report["gain"] = {
        {"mean", paired.gain.mean}, {"low", paired.gain.low}, {"high", paired.gain.high}};
  }
  if (arguments.json) {
    std::cout << report.dump(2) << '\n';
    return;
  }
  print(ours, theirs);
  if (const auto& column = model.schema.layout.sample_weight; !column.empty()) {
    std::cout << (weighted ? "Weighted by \"" : "Not weighted: the table has no column \"")
              << column << "\".\n";
  }
  if (theirs) std::cout << "Regret against the baseline: " << verdict(paired) << ".\n";
}

}  // namespace pllf::cli
