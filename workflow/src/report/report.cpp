#include "pllf/report.hpp"

#include <cmath>
#include <iomanip>

#include "pllf/summary.hpp"
#include "report/html.hpp"

namespace pllf {
namespace {

using html::element;

constexpr size_t kListed = 10;

std::string section(const char* title, const std::string& lead, const std::string& content = {}) {
  return concat("<section>", element("h2", title), element("p", lead), '\n', content,
                "</section>\n");
}

std::string regret_section(const TrainedModel& trained) {
  std::vector<html::Bar> rows;
  size_t judged = 0;
  if (const auto& paper = trained.evolved) {
    judged = paper->held_out;
    rows = {{"pllf", paper->regret}};
  } else if (const auto& search = trained.searched; search && search->judged > 0) {
    judged = search->judged;
    rows = {{"pllf", search->regret}};
  } else {
    return section("Regret",
                   trained.searched
                       ? "Too few decisions are complete to score regret."
                       : "This model was fitted from a recipe, so its regret was not measured.");
  }
  for (Baseline one : trained.baselines()) {
    one.name[0] = static_cast<char>(std::toupper(one.name[0]));
    rows.push_back({one.name, one.comparison.regret, one.verdict});
  }
  return section(
      "Regret",
      concat("Regret is what a decision cost beyond the best one in hindsight. These are its means "
             "over ",
             judged,
             " decisions, each held out from both fitting and choosing, with 95% intervals. The "
             "comparisons pair the decisions, so they are sharper than the intervals suggest."),
      html::bars("Decided by", "Mean regret", rows));
}

std::string model_section(const TrainedModel& trained) {
  const auto& members = trained.model.predictor.members;
  std::string list = "<ul>";
  for (const auto& line : weighted_members(trained.model.predictor)) list += element("li", line);
  return section("The model",
                 members.size() == 1
                     ? "One model, fitted on all rows."
                     : concat("The average of ", members.size(), " models, fitted on all rows."),
                 list + "</ul>");
}

std::string loss_section(const TrainingTable& training, const TrainedModel& trained) {
  const auto& losses = trained.extras.losses;
  if (losses.empty()) return section("The tuned loss", "No piecewise loss on the items was tuned.");
  const Loss& loss = losses[0];
  auto places = loss.breakpoints();
  const double widest = std::max(-places.front(), places.back());
  const double reach = widest > 0 ? 1.2 * widest : 1;
  places.insert(places.begin(), -reach);
  places.push_back(reach);
  html::Series tuned{"line"};
  for (const double r : places) tuned.points.emplace_back(r, loss.value(r));
  const double level = (loss.value(-reach) + loss.value(reach)) / 2;
  const std::vector<html::Series> series{{"faint", {{-reach, level}, {0, 0}, {reach, level}}},
                                         tuned};
  const bool used = std::ranges::any_of(trained.model.predictor.members,
                                        [](const Member& m) { return !m.losses.empty(); });
  return section(
      "The tuned loss",
      concat("What an error", losses.size() > 1 ? " in \"" + training.schema.targets[0] + '"' : "",
             " is charged in training; the dashed line is the absolute error. Right of 0 the "
             "prediction was too low.",
             used ? "" : " Other losses did better, so the model does not use this one."),
      html::plot(trained.extras.losses_on_logs ? "log(true) - log(predicted)" : "true - predicted",
                 "Loss", series));
}

std::string progress_section(const TrainedModel& trained) {
  std::vector<double> regrets;
  if (trained.evolved) regrets = trained.evolved->ga.history;
  if (trained.searched && trained.searched->judged > 0) {
    for (const auto& tried : trained.searched->tried) regrets.push_back(tried.regret);
  }
  if (regrets.empty()) return {};
  std::vector<html::Series> series{{"dots"}, {"line"}};
  double best = regrets[0];
  for (const double regret : regrets) {
    const auto place = static_cast<double>(series[0].points.size() + 1);
    series[0].points.emplace_back(place, regret);
    series[1].points.emplace_back(place, best);
    series[1].points.emplace_back(place, best = std::min(best, regret));
  }
  return section(
      "The search",
      "The line is the best regret so far. The search chose by these figures, so they flatter the "
      "winner.",
      html::plot(trained.evolved ? "Generation" : "Candidate", "Validation regret", series));
}

std::string feature_section(const Importance& importance) {
  std::vector<html::Bar> rows;
  for (const auto& [name, rise] : importance.columns) {
    if (rows.size() < kListed && rise.mean > 0) rows.push_back({name, rise});
  }
  if (rows.empty()) {
    return section(
        "The features that matter",
        "Shuffling a column did not raise the regret, or too few decisions are complete to tell.");
  }
  return section("The features that matter",
                 concat("How much the mean regret rises when one column is shuffled among ",
                        importance.decisions,
                        " training decisions. Columns that say the same thing stand in for each "
                        "other, and so seem to matter less."),
                 html::bars("Column", "Added regret", rows));
}

// `position(k)` is the place in the data of the k-th regret's decision.
std::string costly_section(const TrainingTable& training, const std::vector<double>& regrets,
                           auto position) {
  auto order = index_range(0, regrets.size());
  std::erase_if(order, [&](size_t k) { return !(regrets[k] > 0); });
  if (order.empty()) return {};
  std::ranges::stable_sort(order, std::greater(), [&](size_t k) { return regrets[k]; });
  double total = 0;
  for (const size_t k : order) total += regrets[k];
  std::vector<std::vector<std::string>> rows;
  for (const size_t k : std::span(order).first(std::min(kListed, order.size()))) {
    rows.push_back({training.name_of(position(k)), figure(regrets[k]),
                    concat(std::fixed, std::setprecision(1), 100 * regrets[k] / total, '%')});
  }
  return section("The decisions that cost most",
                 "Among those held out. Look at these rows for wrong values, or for a cause that "
                 "no column records.",
                 html::table({"Decision", "Regret", "Share of all regret"}, rows));
}

}  // namespace

std::string report_page(const TrainingTable& training, const TrainedModel& trained) {
  std::string body;
  std::istringstream job(trained.job);
  for (std::string line; std::getline(job, line);) body += element("p", line);
  body += regret_section(trained) + model_section(trained) + loss_section(training, trained) +
          progress_section(trained);
  if (trained.searched || trained.evolved) {
    body += feature_section(trained.importance);
  }
  if (const auto& search = trained.searched) {
    body +=
        costly_section(training, search->regrets, [&](size_t k) { return search->positions[k]; });
  } else if (const auto& paper = trained.evolved) {
    body += costly_section(training, paper->regrets, [&](size_t k) { return paper->positions[k]; });
  }
  return html::page(concat("The ", training.spec.kind().name, " model of ", training.title()),
                    body);
}

}  // namespace pllf
