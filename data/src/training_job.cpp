#include "pllf/training_job.hpp"

#include "pllf/learners.hpp"
#include "pllf/names.hpp"
#include "pllf/summary.hpp"

namespace pllf {
namespace {

// A column of origins or destinations holds names, even if the nodes are numbered.
Layout with_node_categories(Layout layout, const ProblemSpec& spec, const Table& table) {
  for (const char* end : {"from", "to"}) {
    const auto given = spec.options.find(end);
    if (given == spec.options.end() || !table.find(given->second)) continue;
    if (!find_name(layout.categorical, given->second)) layout.categorical.push_back(given->second);
  }
  return layout;
}

std::vector<LossChoice> losses_named(const std::string& name) {
  const std::vector<std::string> names(kLossNames.begin(), kLossNames.end() - 1);
  if (const auto place = find_name(names, name)) return {{static_cast<LossKind>(*place)}};
  if (!std::filesystem::exists(name)) {
    fail("--loss: \"", name, "\" is neither a file nor a loss of pllf", suggest(names, name));
  }
  return {{.kind = LossKind::given, .given = read_losses(name)}};
}

Outcome outcome_of(const History& history, const Predictor& predictor, ModelExtras extras,
                   const std::string& summary) {
  if (extras.fit.is_null()) extras.fit = RecipeFile::to_json(predictor.recipe());
  return {{history.schema, history.spec, predictor},
          std::move(extras),
          summarise_table(history.schema, history.rows.data) + summary};
}

Outcome by_paper(const History& history, const Choices& choices) {
  const TuneOptions& options = choices.options;
  require(choices.loss == "auto", "--method paper tunes its own loss; leave out --loss");
  require(options.time_limit == 0,
          "--method paper makes a fixed number of fits; leave out --time-limit");
  require(choices.gap == 0, "--method paper makes the paper's splits; leave out --gap");
  const auto result =
      tune_paper(history.rows.data, *history.problem,
                 paper_learner(choices.model == "auto" ? "xgboost" : choices.model, choices.device),
                 {.seed = options.seed,
                  .threads = options.threads,
                  .progress = options.progress,
                  .dispatcher = options.dispatcher});
  auto outcome =
      outcome_of(history, result.predictor, {.losses = {result.ga.best}},
                 concat("Model: ", result.predictor.members[0].candidate.learner->name(),
                        ", under the slopes that the paper's GA found.\n", summarise(result)));
  outcome.evolved = result;
  return outcome;
}

Outcome by_search(const History& history, const Choices& choices) {
  const Dataset& data = history.rows.data;
  const auto learners = choices.learners.empty()
                            ? search_learners(choices.model, data, choices.device)
                            : choices.learners;
  const auto tuned = tune(data, *history.problem, learners, search_options(history, choices));
  std::string summary = summarise_models(tuned.predictor);
  if (tuned.summary.searched < data.decisions()) {
    summary += concat("The search used a random ", tuned.summary.searched, " of the decisions.\n");
  }
  auto outcome = outcome_of(history, tuned.predictor,
                            {.losses = tuned.losses, .losses_on_logs = tuned.losses_on_logs},
                            summary + summarise(tuned.summary));
  outcome.searched = tuned.summary;
  return outcome;
}

}  // namespace

History::History(const Table& table, const Layout& layout, ProblemSpec given,
                 std::shared_ptr<const Problem> custom)
    : schema(
          Schema::fit(table, with_node_categories(layout, given, table), given.possible_columns())),
      spec(std::move(given)),
      rows(schema.read(table, Schema::Use::training)),
      problem(PosedProblem(spec, schema, table, rows, std::move(custom)).shared()),
      names_(table.only(schema.grouped() ? table.find(layout.group) : std::nullopt)) {
  // Recorded so that the targets stay gains if the problem is changed later.
  if (problem->sign() < 0) spec.options["maximize"] = "true";
}

std::string History::name_of(size_t decision) const {
  const size_t row = rows.source[rows.data.first_row(decision)];
  if (!schema.grouped()) return concat("Row ", names_.line(row));
  return concat(names_.text(row, names_.column(schema.layout.group)), " (row ", names_.line(row),
                ')');
}

TuneOptions search_options(const History& history, const Choices& choices) {
  TuneOptions options = choices.options;
  if (choices.loss != "auto") options.losses = losses_named(choices.loss);
  require(choices.gap == 0 || !history.rows.times.empty(), "--gap needs --time");
  if (options.folds.empty() && !history.rows.times.empty()) {
    options.folds = forward_folds(history.rows.data, history.rows.times, choices.gap);
  }
  return choices.single ? options.single() : options;
}

Outcome train(const History& history, const Choices& choices) {
  require(choices.device == "cpu" || choices.model != "linear",
          "linear models train on the processor; leave out --device");
  return (choices.method == "paper" ? by_paper : by_search)(history, choices);
}

Outcome retrain(const History& history, const RecipeFile& recipe, const std::string& device) {
  const auto predictor = refit(recipe.recipe(history.schema.feature_names(), device),
                               history.rows.data, *history.problem);
  ModelExtras extras{recipe.fit};
  for (const Member& member : predictor.members) {
    if (member.losses.empty()) continue;
    extras = {recipe.fit, member.losses, !member.link.identity()};
    break;
  }
  return outcome_of(history, predictor, extras,
                    summarise_models(predictor) +
                        "Fitted from the recipe with no search, so its regret was not measured.\n");
}

}  // namespace pllf
