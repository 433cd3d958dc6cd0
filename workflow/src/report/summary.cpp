#include "pllf/summary.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace pllf {
namespace {

std::string regret_line(const std::string& name, double regret, const std::string& note = {}) {
  return concat("  ", std::left, std::setw(15), name, std::right, std::setw(10), figure(regret),
                note.empty() ? "" : "   ", note, '\n');
}

std::string baseline_lines(const std::vector<Baseline>& list) {
  std::string text;
  for (const Baseline& one : list) {
    text += regret_line(one.name, one.comparison.regret.mean, one.verdict);
  }
  return text;
}

}  // namespace

std::string counted(size_t count, const char* noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string figure(double value) {
  const bool large = std::abs(value) >= 1e4 && std::abs(value) < 1e12;
  return large ? concat(std::llround(value)) : concat(std::setprecision(4), value);
}

std::string verdict(const Comparison& comparison) {
  const double baseline = comparison.regret.mean;
  Estimate gain = comparison.gain;
  gain.high = std::min(gain.high, baseline);  // No regret is below 0.
  if (!std::isfinite(gain.low)) return "too few decisions to compare";
  const auto amount = [&](double value) {
    if (baseline <= 0) return figure(value);
    const double percent = 100 * value / baseline;
    if (std::abs(percent) < 0.1) return concat(std::setprecision(1), percent, '%');
    return concat(std::fixed, std::setprecision(1), percent, '%');
  };
  if (gain.low > 0) {
    return concat("pllf is ", amount(gain.mean), " lower (95% interval ", amount(gain.low), " to ",
                  amount(gain.high), ")");
  }
  if (gain.high < 0) {
    return concat("pllf is ", amount(-gain.mean), " higher (95% interval ", amount(-gain.high),
                  " to ", amount(-gain.low), ")");
  }
  if (gain.low == gain.high) return "no real gain: the regret is the same";
  return concat("no real gain shown (95% interval: ", amount(-gain.low), " higher to ",
                amount(gain.high), " lower)");
}

std::vector<std::string> weighted_members(const Predictor& predictor) {
  double total = 0;
  for (const Member& member : predictor.members) total += member.candidate.weight;
  std::vector<std::string> lines;
  for (const Member& member : predictor.members) {
    lines.push_back(concat(std::setw(3), std::lround(100 * member.candidate.weight / total), "% ",
                           member.candidate.describe()));
  }
  return lines;
}

std::vector<Baseline> baselines(const PaperResult& result) {
  return {{"squared error", result.squared_error, verdict(result.squared_error),
           result.squared_error.gain.low > 0}};
}

std::vector<Baseline> baselines(const TuneSummary& summary) {
  std::vector<Baseline> list;
  const auto add = [&](const char* name, const Comparison& comparison, bool kept) {
    // A model without features has gained nothing, whatever luck a baseline had with them.
    const bool beaten = comparison.gain.low > 0 && !kept && !summary.kept_levels;
    const bool withheld = comparison.gain.low > 0 && !beaten;
    list.push_back({name, comparison,
                    kept       ? "no real gain: nothing else was clearly better, so pllf kept this"
                    : withheld ? "no real gain: the features did not help"
                               : verdict(comparison),
                    beaten});
  };
  if (summary.judged == 0) return list;
  if (summary.squared_error) add("squared error", *summary.squared_error, summary.kept_baseline);
  add("no features", summary.no_features, summary.kept_levels);
  return list;
}

std::string summarise_models(const Predictor& predictor) {
  const auto& members = predictor.members;
  if (members.size() == 1) return concat("Model: ", members[0].candidate.describe(), ".\n");
  std::string text = concat("Model: the average of ", members.size(), ":\n");
  for (const auto& line : weighted_members(predictor)) text += concat("  ", line, '\n');
  return text;
}

std::string summarise(const PaperResult& result) {
  return concat("Mean regret on the last ", result.held_out,
                " decisions, which neither model was fitted or chosen on:\n",
                regret_line("tuned loss", result.regret.mean), baseline_lines(baselines(result)));
}

std::string summarise(const TuneSummary& summary) {
  std::string text;
  if (summary.stopped_early) {
    text += concat("The time limit ended the search after ",
                   counted(summary.tried.size(), "candidate"), ".\n");
  }
  if (summary.judged == 0) {
    return text +
           "Too few decisions are complete to score regret, so squared error chose the model.\n";
  }
  text += concat("Mean regret on ", summary.judged,
                 " decisions, each held out from both fitting and choosing:\n",
                 regret_line("pllf", summary.regret.mean));
  text += baseline_lines(baselines(summary));
  if (summary.no_features.regret.mean == 0) {
    text +=
        "One decision is always the best, so there is nothing to learn. Check the problem's "
        "options; a table with a row per item needs --group and --item.\n";
  }
  if (summary.regret.high < 0) {
    text +=
        "The regret is negative, so the solver does not find the best decision under the true "
        "values. Check it, and its sense.\n";
  }
  return text;
}

std::string list_candidates(const TuneSummary& summary) {
  auto tried = summary.tried;
  std::ranges::stable_sort(tried, {}, &TriedCandidate::regret);
  std::string text = "    regret  seconds  stage  candidate\n";
  for (const auto& [candidate, regret, seconds] : tried) {
    text += concat(std::setw(10), figure(regret), std::fixed, std::setprecision(2), std::setw(9),
                   seconds, std::setw(7),
                   candidate.stage == Candidate::kLastStage ? "last" : concat(candidate.stage),
                   "  ", candidate.describe(), '\n');
  }
  return text;
}

}  // namespace pllf
