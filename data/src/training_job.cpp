#include "pllf/training_job.hpp"

#include <cmath>

#include "copies.hpp"
#include "pllf/job_summary.hpp"
#include "pllf/learners.hpp"
#include "pllf/names.hpp"
#include "pllf/shared_dates.hpp"
#include "pllf/summary.hpp"

namespace pllf {
namespace {

constexpr auto kOnProcessor = "linear models train on the processor; leave out --device";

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

// The rest of a summary follows the job, and how it was validated.
Outcome outcome_of(const History& history, const Predictor& predictor, ModelExtras extras,
                   const std::string& validation, const std::string& results) {
  if (extras.labels == 0) extras.labels = std::ranges::min(history.label_counts());
  const auto job = summarise_job(history, predictor.outliers, validation);
  return {{history.schema, history.spec, predictor, history.costs},
          std::move(extras),
          job,
          job + results};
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
  auto outcome = outcome_of(
      history, result.predictor, {.losses = {result.ga.best}}, summarise_paper_splits(history),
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
  auto outcome = outcome_of(
      history, tuned.predictor, {.losses = tuned.losses, .losses_on_logs = tuned.losses_on_logs},
      summarise_folds(history, choices, tuned.summary.folds), summary + summarise(tuned.summary));
  outcome.searched = tuned.summary;
  return outcome;
}

}  // namespace

History::History(const Table& table, const Layout& roles, const ProblemSpec& given,
                 std::shared_ptr<const Problem> custom, const RecipeFile* recipe)
    : spec(recipe ? recipe->problem.changed(given) : given),
      schema(Schema::fit(
          table, with_node_categories(recipe ? recipe->layout.changed(roles) : roles, spec, table),
          spec.possible_columns(), recipe ? &recipe->precedent : nullptr)),
      rows(schema.read(table, Schema::Use::training)),
      reordered(!in_given_order(schema)),
      warnings(copies_of_targets(schema, rows.data)),
      names_(table.only(schema.grouped() ? table.find(schema.layout.group) : std::nullopt)) {
  schema.require_effect(table, roles, recipe ? &recipe->precedent : nullptr);
  if (recipe && recipe->lists_by_order) {
    ProblemSpec earlier = recipe->problem;
    earlier.name_lists(schema.items);
    spec = earlier.changed(given);
  }
  if (reordered)
    spec.refuse_bare_lists(schema, "--targets has them in another order than the table");
  spec.hold_files();
  problem = PosedProblem(spec, schema, table, rows, std::move(custom)).shared();
  spec.name_lists(schema.items);
  // Recorded so that the targets stay gains if the problem is changed later.
  if (problem->sign() < 0) spec.options["maximize"] = "true";
  costs = FittedCosts::of(spec, schema, table, rows);
  schema.habits = table.habits();

  if (rows.in_time_order) {
    date_column = table.names()[table.column(schema.layout.time)];
  } else if (auto shared = SharedDates::find(table, schema, rows)) {
    date_column = shared->column;
    rows.data.dates = std::move(shared->dates);
  }
}

std::vector<size_t> History::label_counts() const {
  const Dataset& data = rows.data;
  std::vector<size_t> counts(data.targets());
  for (size_t row = 0; row < data.rows(); ++row) {
    for (size_t t = 0; t < counts.size() && data.weight(row) > 0; ++t) {
      counts[t] += std::isnan(data.labels(row, t)) ? 0 : 1;
    }
  }
  return counts;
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
  const bool each =
      std::ranges::any_of(options.losses, [](auto& loss) { return loss.given.size() > 1; });
  require(!each || !history.reordered,
          "--loss has a loss for each target, but --targets has them in another order than the "
          "table; name them in the table's order");
  const Dataset& data = history.rows.data;
  require(choices.gap == 0 || history.rows.in_time_order, "--gap needs --time");
  require(choices.gap == 0 || options.folds.empty(), "--gap cannot change folds that you give");
  if (options.folds.empty()) {
    const size_t count = choices.folds > 0 ? choices.folds : kUsualFolds;
    options.folds = history.rows.in_time_order ? forward_folds(data, data.dates, choices.gap, count)
                                               : contiguous_folds(data, count);
  }
  return choices.single ? options.single() : options;
}

Outcome train(const History& history, const Choices& choices) {
  require(choices.device == "cpu" || choices.model != "linear", kOnProcessor);
  return (choices.method == "paper" ? by_paper : by_search)(history, choices);
}

Outcome retrain(const History& history, const RecipeFile& recipe, const Choices& choices) {
  const Recipe plan = recipe.recipe(history.schema.feature_names(), choices.device);
  const auto on_processor = [](const Candidate& member) {
    return member.learner->name() == "linear" || member.learner->name() == "levels";
  };
  require(choices.device == "cpu" || !std::ranges::all_of(plan.members, on_processor),
          kOnProcessor);
  const auto predictor = refit(plan, history.rows.data, *history.problem);
  require(
      !choices.single || stands_alone(predictor),
      "--single needs the recipe of one plain model, but this one averages, takes logs, derives "
      "features or adds to a ridge fit; search again with --single");
  ModelExtras extras{.fit = recipe.fit, .labels = recipe.precedent.labels};
  for (const Member& member : predictor.members) {
    if (member.losses.empty()) continue;
    extras.losses = member.losses;
    extras.losses_on_logs = !member.link.identity();
    break;
  }
  return outcome_of(history, predictor, extras, {},
                    summarise_models(predictor) +
                        "Fitted from the recipe with no search, so its regret was not measured.\n");
}

void require_refittable(const History& history, const RecipeFile& recipe, const Layout& roles,
                        bool replacing) {
  const Dataset& data = history.rows.data;
  const size_t labelled = std::ranges::count_if(index_range(0, data.decisions()),
                                                [&](size_t i) { return data.labelled(i); });
  require(labelled >= kFewestDecisions, "the table has ", counted(labelled, "labelled decision"),
          ", but a refit needs at least ", kFewestDecisions);
  const size_t before = recipe.precedent.labels;
  const auto counts = history.label_counts();
  const auto fewest = std::ranges::min_element(counts);
  const auto has = concat("the target \"", history.schema.targets[fewest - counts.begin()],
                          "\" has ", counted(*fewest, "value"));
  // A search may itself have had fewer, and then as many will do.
  require(*fewest >= std::min(before > 0 ? before : kFewestDecisions, kFewestDecisions), has,
          ", which is too few to refit on");
  require(!replacing || *fewest >= std::min<size_t>(before / 20, 1000), has, ", but had ", before,
          " in the search; that is too few to replace a model with, so refit on the whole history, "
          "or choose another --out");

  const Recipe plan = recipe.recipe(history.schema.feature_names());
  const auto takes_sides = [](const Candidate& member) { return member.loss.takes_sides(); };
  const auto takes_scales = [](const Candidate& member) {
    return member.loss.takes_scales() && !member.pilot.log_link;
  };
  constexpr auto kSearch = "; search again, without --recipe";
  require((roles.under_weight.empty() && roles.over_weight.empty()) ||
              (!plan.difference && std::ranges::all_of(plan.members, takes_sides)),
          "this recipe's losses take no --under-weight or --over-weight", kSearch);
  require(roles.residual_scale.empty() || std::ranges::any_of(plan.members, takes_scales),
          "this recipe's losses take no --residual-scale", kSearch);
}

}  // namespace pllf
