#include <iostream>

#include "cluster.hpp"
#include "commands.hpp"
#include "journal.hpp"
#include "pllf/summary.hpp"
#include "progress.hpp"
#include "report.hpp"

namespace pllf::cli {
namespace {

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

}  // namespace

void tune(const Arguments& arguments) {
  auto recipe = arguments.recipe.empty() ? RecipeFile{} : RecipeFile::read(arguments.recipe);
  const Layout layout = overlaid(recipe.layout, arguments.layout);
  require(!layout.targets.empty(), "name the columns to predict with --targets");
  if (leads()) require_replaceable(arguments.out);
  const History history(Table(arguments.table, layout.named_columns(), arguments.spelling), layout,
                        recipe.problem.changed(arguments.problem));
  release_table_memory();

  Choices choices = arguments.choices;
  choices.options.seed = arguments.seed.value_or(0);
  Journal journal(arguments.out, history, choices);
  Outcome outcome;
  if (arguments.recipe.empty()) {
    if (leads()) choices.options.progress = show_progress("Tuning");
    choices.options.dispatcher = [&](const JobBatch& batch) { journal.dispatch(batch); };
    if (leads() && journal.recorded() > 0) {
      std::cerr << "Resuming after " << journal.recorded() << " fits.\n";
    }
    outcome = train(history, choices);
    choices.options.progress = nullptr;
  } else {
    if (arguments.seed) recipe.fit["seed"] = *arguments.seed;
    outcome = retrain(history, recipe, choices.device);
  }
  ranks().finish();
  if (!leads()) return;

  outcome.extras.script = choices.single;
  outcome.extras.report = report_page(history, outcome, arguments.table);
  save_model(outcome.model, outcome.extras, arguments.out);
  journal.discard();
  if (arguments.verbose && outcome.searched) std::cout << list_candidates(*outcome.searched);
  std::cout << outcome.summary << "Fitted on all rows and saved in " << arguments.out
            << ", with a report in report.html.\n";
}

}  // namespace pllf::cli
