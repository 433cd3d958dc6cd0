// The commands that apply a saved model to a table.

#include <cmath>
#include <iomanip>
#include <iostream>
#include <set>

#include "commands.hpp"
#include "pllf/measures.hpp"
#include "pllf/model_folder.hpp"
#include "pllf/parts.hpp"
#include "pllf/summary.hpp"

namespace pllf::cli {
namespace {

// Shows each column's first notice on the way.
void read_parts(const Arguments& arguments, const Schema& schema, Schema::Use use, auto take) {
  std::set<std::string> noticed;
  for_each_part(arguments.table, schema, use, arguments.spelling,
                [&](const Table& table, Rows& rows) {
                  for (const auto& [column, notice] : rows.notices) {
                    if (noticed.insert(column).second) {
                      std::cerr << "pllf: note: " << notice << '\n';
                    }
                  }
                  take(table, rows);
                });
}

// Writes what `output` makes of each part of the table and the model's predictions for it.
void write_results(const Arguments& arguments, const SavedModel& model, auto output) {
  const TableParts parts = [&](const auto& write) {
    read_parts(arguments, model.schema, Schema::Use::predicting,
               [&](const Table& table, Rows& rows) {
                 write(output(table, rows, model.predictor.predict(rows.data)));
               });
  };
  if (arguments.out.empty()) {
    write_csv(parts, std::cout);
    return;
  }
  require(!std::filesystem::exists(arguments.out) ||
              !std::filesystem::is_regular_file(arguments.table) ||
              !std::filesystem::equivalent(arguments.out, arguments.table),
          "--out names the input table; choose another name");
  write_csv(parts, arguments.out, arguments.force);
}

// Another tool's predictions, read in step with the table, and the regrets of both in pairs.
class Rival {
 public:
  Rival(const Arguments& arguments, const Schema& schema)
      : schema_(schema),
        reader_(arguments.baseline, schema.targets, arguments.spelling),
        arguments_(arguments) {}

  void add(const Hindsight& hindsight, const Rows& rows, const std::vector<double>& ours) {
    const auto table = reader_.next(rows.source.size());
    rows_ += table ? table->rows() : 0;
    require(table && table->rows() == rows.source.size(), arguments_.baseline, " has ", rows_,
            " rows, but ", arguments_.table, " has more", kRemedy);
    for (const auto& name : schema_.targets) read_required_numbers(*table, table->column(name));
    const auto theirs = tally_.add(hindsight, schema_.read_targets(*table, rows));
    for (size_t i = 0; i < ours.size(); ++i) {
      pairs_.push_back({rows.times.empty() ? 0 : rows.times[i], ours[i], theirs[i],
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
  write_results(arguments, model,
                [&](const Table&, const Rows& rows, const Matrix<double>& values) {
                  return to_columns(model.schema.targets, rows.in_table_order(values));
                });
}

void decide(const Arguments& arguments) {
  const SavedModel model = load_model(arguments.folder);
  write_results(arguments, model,
                [&](const Table& table, Rows& rows, const Matrix<double>& values) {
                  const PosedProblem posed(model.problem.changed(arguments.problem), model.schema,
                                           table, rows);
                  return posed.describe(pllf::decide(posed.problem(), rows.data, values));
                });
}

void evaluate(const Arguments& arguments) {
  const SavedModel model = load_model(arguments.folder);
  Tally tally;
  std::optional<Rival> rival;
  if (!arguments.baseline.empty()) rival.emplace(arguments, model.schema);
  bool weighted = false;
  read_parts(arguments, model.schema, Schema::Use::evaluating, [&](const Table& table, Rows& rows) {
    const PosedProblem posed(model.problem.changed(arguments.problem), model.schema, table, rows);
    const Hindsight hindsight(posed.problem(), rows.data);
    const auto regrets = tally.add(hindsight, model.predictor.predict(rows.data));
    if (rival) rival->add(hindsight, rows, regrets);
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
