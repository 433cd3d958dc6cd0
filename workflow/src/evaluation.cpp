#include <cmath>
#include <iomanip>
#include <sstream>

#include "pllf/apply.hpp"
#include "pllf/summary.hpp"

namespace pllf {
namespace {

namespace fs = std::filesystem;

// Another tool's predictions, read in step with the table, and the regrets of both in pairs.
class OtherPredictions {
 public:
  OtherPredictions(const fs::path& file, const fs::path& truth, const Schema& schema,
                   const Spelling& spelling)
      : schema_(schema),
        reader_(file, schema.targets, spelling, BareRows::keep),
        file_(file),
        truth_(truth) {}

  // Its file has a row for each of the table's, the bare ones included, as that of `predict` has.
  void add(const Hindsight& hindsight, const Table& truth, const DecisionRows& rows,
           const std::vector<double>& ours) {
    const size_t first = rows_;
    const size_t end = truth.position(truth.rows() - 1) + 1;
    const auto table = reader_.next(end - first);
    rows_ += table ? table->rows() : 0;
    require(rows_ == end, file_, " has ", rows_, " rows, but ", truth_, " has more", kRemedy);
    DecisionRows places{.source = rows.source};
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
    require(!reader_.next(1), truth_, " has ", rows_, " rows, but ", file_, " has more", kRemedy);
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
  std::string file_, truth_;
  size_t rows_ = 0;
  MeasureSums tally_;
  std::vector<Pair> pairs_;
};

nlohmann::ordered_json figures(const Measures& m) {
  return {{"regret", m.regret},
          {"normalised_regret", m.normalised_regret},
          {"rmse", m.rmse},
          {"quotient_error", m.quotient_error},
          {"bias", m.bias}};
}

}  // namespace

Evaluation ModelOnFile::evaluate(const fs::path& baseline) const {
  Evaluation result{.weight_column = model_.schema.layout.sample_weight};
  MeasureSums sums;
  std::optional<OtherPredictions> other;
  if (!baseline.empty()) other.emplace(baseline, table_, model_.schema, options_.spelling());
  read(Schema::Use::evaluating, BareRows::skip, [&](const Table& table, DecisionRows& rows) {
    const TableProblem bound = model_.bind_problem(problem_, table, rows);
    const Hindsight hindsight(bound.problem(), rows.data);
    const auto regrets = sums.add(hindsight, model_.predict(table, rows));
    if (other) other->add(hindsight, table, rows, regrets);
    result.weighted = !rows.data.weights.empty();
  });
  result.ours = sums.measures();
  require(!std::isnan(result.ours.regret), "no decision in ", table_.string(),
          " has all its targets", result.weighted ? " and a positive weight" : "",
          ", so regret cannot be scored");
  if (other) {
    result.paired = other->finish();
    result.baseline = other->measures();
  }
  return result;
}

nlohmann::ordered_json Evaluation::to_json() const {
  auto all = figures(ours);
  all.update({{"decisions", ours.decisions}, {"complete_decisions", ours.complete}});
  if (baseline) {
    all["baseline"] = figures(*baseline);
    all["gain"] = {
        {"mean", paired.gain.mean}, {"low", paired.gain.low}, {"high", paired.gain.high}};
  }
  return all;
}

std::string Evaluation::summary() const {
  std::ostringstream text;
  text << ours.decisions << " decisions";
  if (ours.complete < ours.decisions) {
    text << "; regret is scored on the " << ours.complete << " complete ones";
  }
  text << ".\n";
  if (baseline) text << std::setw(38) << "pllf" << std::setw(12) << "baseline" << '\n';
  const auto line = [&](const char* name, double Measures::* member) {
    if (std::isnan(ours.*member)) return;
    text << "  " << std::left << std::setw(24) << name << std::right << std::setw(12)
         << figure(ours.*member);
    if (baseline) text << std::setw(12) << figure((*baseline).*member);
    text << '\n';
  };
  line("mean regret", &Measures::regret);
  line("normalised regret", &Measures::normalised_regret);
  line("RMSE", &Measures::rmse);
  line("quotient error", &Measures::quotient_error);
  line("bias (predicted - true)", &Measures::bias);
  if (!weight_column.empty()) {
    text << (weighted ? "Weighted by \"" : "Not weighted: the table has no column \"")
         << weight_column << "\".\n";
  }
  if (baseline) text << "Regret against the baseline: " << verdict(paired) << ".\n";
  return text.str();
}

}  // namespace pllf
