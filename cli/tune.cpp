#include <algorithm>
#include <iostream>

#include "commands.hpp"
#include "pllf/learners.hpp"
#include "pllf/model_folder.hpp"
#include "pllf/names.hpp"
#include "progress.hpp"
#include "summary.hpp"

namespace pllf::cli {
namespace {

struct Outcome {
  Predictor predictor;
  ModelExtras extras;
  std::string summary;
};

// The recipe's roles, with those that the command line gives in their place.
Layout overlaid(Layout layout, const Layout& given) {
  for (const auto member :
       {&Layout::targets, &Layout::ignore, &Layout::keep, &Layout::categorical}) {
    if (!(given.*member).empty()) layout.*member = given.*member;
  }
  for (const auto member : {&Layout::group, &Layout::item, &Layout::time, &Layout::sample_weight,
                            &Layout::residual_scale, &Layout::under_weight, &Layout::over_weight}) {
    if (!(given.*member).empty()) layout.*member = given.*member;
  }
  return layout;
}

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
  if (name == "auto") return {};
  const std::vector<std::string> names(kLossNames.begin(), kLossNames.end() - 1);
  if (const auto place = find_name(names, name)) return {{static_cast<LossKind>(*place)}};
  if (!std::filesystem::exists(name)) {
    fail("--loss: \"", name, "\" is neither a file nor a loss of pllf", suggest(names, name));
  }
  return {{.kind = LossKind::given, .given = read_losses(name)}};
}

Outcome by_paper(const Arguments& arguments, const Rows& rows, const Problem& problem) {
  require(arguments.loss == "auto", "--method paper tunes its own loss; leave out --loss");
  require(arguments.time_limit == 0,
          "--method paper makes a fixed number of fits; leave out --time-limit");
  require(arguments.gap == 0, "--method paper makes the paper's splits; leave out --gap");
  const auto result = tune_paper(
      rows.data, problem, paper_learner(arguments.model == "auto" ? "xgboost" : arguments.model, rows.data.rows(), arguments.device),
      {.seed = arguments.seed.value_or(0), .progress = show_progress("Tuning")});
  return {result.predictor,
          {RecipeFile::to_json(result.predictor.recipe()), {result.ga.best}},
          concat("Model: ", result.predictor.members[0].candidate.learner->name(),
                 ", under the slopes that the paper's GA found.\n", summarise(result))};
}

Outcome by_search(const Arguments& arguments, const Rows& rows, const Problem& problem) {
  TuneOptions options{.seed = arguments.seed.value_or(0),
                      .losses = losses_named(arguments.loss),
                      .time_limit = arguments.time_limit};
  if (!rows.times.empty()) options.folds = forward_folds(rows.data, rows.times, arguments.gap);
  if (arguments.single) options = options.single();
  options.progress = show_progress("Tuning");
  const auto tuned =
      pllf::tune(rows.data, problem, search_learners(arguments.model, rows.data, arguments.device), options);
  return {tuned.predictor,
          {RecipeFile::to_json(tuned.predictor.recipe()), tuned.losses, tuned.losses_on_logs},
          (arguments.verbose ? list_candidates(tuned.summary) : "") +
              summarise_models(tuned.predictor) + summarise(tuned.summary)};
}

Outcome by_recipe(RecipeFile file, const Arguments& arguments, const Schema& schema,
                  const Rows& rows, const Problem& problem) {
  if (arguments.seed) file.fit["seed"] = *arguments.seed;
  const auto predictor = refit(file.recipe(schema.feature_names(), arguments.device), rows.data, problem);
  ModelExtras extras{file.fit};
  for (const Member& member : predictor.members) {
    if (member.losses.empty()) continue;
    extras = {file.fit, member.losses, !member.link.identity()};
    break;
  }
  return {predictor, extras,
          summarise_models(predictor) +
              "Fitted from the recipe with no search, so its regret was not measured.\n"};
}

}  // namespace

void tune(const Arguments& arguments) {
  const auto recipe = arguments.recipe.empty() ? RecipeFile{} : RecipeFile::read(arguments.recipe);
  const Layout layout = overlaid(recipe.layout, arguments.layout);
  ProblemSpec spec = recipe.problem.changed(arguments.problem);
  require(!layout.targets.empty(), "name the columns to predict with --targets");
  require(arguments.gap == 0 || !layout.time.empty(), "--gap needs --time");
  require_replaceable(arguments.out);

  const Table table(arguments.table, layout.named_columns(), arguments.spelling);
  const Schema schema =
      Schema::fit(table, with_node_categories(layout, spec, table), spec.possible_columns());
  Rows rows = schema.read(table, Schema::Use::training);
  const PosedProblem posed(spec, schema, table, rows);

  // Recorded so that the targets stay gains if the problem is changed later.
  if (posed.problem().sign() < 0) spec.options["maximize"] = "true";

  Outcome outcome;
  if (!arguments.recipe.empty()) {
    outcome = by_recipe(recipe, arguments, schema, rows, posed.problem());
  } else {
    outcome =
        (arguments.method == "paper" ? by_paper : by_search)(arguments, rows, posed.problem());
  }
  outcome.extras.script = arguments.single;
 save_model({schema, spec, outcome.predictor}, outcome.extras, arguments.out);
  std::cout << summarise_table(schema, rows.data) << outcome.summary
            << "Fitted on all rows and saved in " << arguments.out << ".\n";
}

}  // namespace pllf::cli
