#include <iostream>

#include "cluster.hpp"
#include "commands.hpp"
#include "journal.hpp"
#include "pllf/summary.hpp"
#include "progress.hpp"
#include "report.hpp"

namespace pllf::cli {
namespace {

History read_history(const Arguments& arguments, const RecipeFile* recipe) {
  const Layout layout = recipe ? recipe->layout.changed(arguments.layout) : arguments.layout;
  require(!layout.targets.empty(), "name the columns to predict with --targets");
  if (leads()) require_replaceable(arguments.out);
  History history(Table(arguments.table, layout.named_columns(), arguments.spelling),
                  arguments.layout, arguments.problem, nullptr, recipe);
  release_table_memory();
  for (const auto& warning : history.warnings) {
    if (leads()) std::cerr << "pllf: warning: " << warning << '\n';
  }
  return history;
}

// Only the leading rank writes. Returns whether this is it.
bool save(const Arguments& arguments, const History& history, Outcome outcome, bool script) {
  ranks().finish();
  if (!leads()) return false;
  outcome.extras.script = script;
  outcome.extras.report = report_page(history, outcome, arguments.table);
  save_model(outcome.model, outcome.extras, arguments.out);
  std::cout << outcome.summary << "Fitted on all "
            << (outcome.model.predictor.outliers.empty() ? "" : "other ") << "rows and saved in "
            << arguments.out << ", with a report in report.html.\n";
  if (arguments.verbose) std::cout << list_candidates(outcome.searched.value());
  return true;
}

void search(const Arguments& arguments) {
  Choices choices = arguments.choices;
  require(!arguments.verbose || choices.method != "paper",
          "--method paper has no candidates to list; leave out --verbose");
  const History history = read_history(arguments, nullptr);
  choices.options.seed = arguments.seed.value_or(0);
  Journal journal(arguments.out, history, choices);
  if (leads()) choices.options.progress = show_progress("Tuning");
  choices.options.dispatcher = [&](const JobBatch& batch) { journal.dispatch(batch); };
  if (leads() && journal.recorded() > 0) {
    std::cerr << "Resuming after " << journal.recorded() << " fits.\n";
  }
  Outcome outcome = train(history, choices);
  choices.options.progress = nullptr;
  if (save(arguments, history, std::move(outcome), choices.single)) journal.discard();
}

void refit(const Arguments& arguments) {
  namespace fs = std::filesystem;
  auto recipe = RecipeFile::read(arguments.recipe);
  const History history = read_history(arguments, &recipe);
  const fs::path out = arguments.out;
  require_refittable(history, recipe, arguments.layout, fs::exists(out / "manifest.json"));
  if (arguments.seed) recipe.fit["seed"] = *arguments.seed;
  // Whoever reads the old model's TorchScript file will look for the new one's.
  const bool script =
      arguments.choices.single || fs::exists(out / "model.pt") || fs::exists(out / "difference.pt");
  save(arguments, history, retrain(history, recipe, arguments.choices), script);
}

}  // namespace

void tune(const Arguments& arguments) { (arguments.recipe.empty() ? search : refit)(arguments); }

}  // namespace pllf::cli
