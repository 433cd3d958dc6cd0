#include "commands.hpp"

#include <iostream>

#include "mpi.hpp"
#include "pllf/apply.hpp"
#include "pllf/progress.hpp"
#include "pllf/refit.hpp"
#include "pllf/summary.hpp"
#include "pllf/train.hpp"

namespace pllf::cli {
namespace {

void say(const std::string& line) {
  if (ranks().leads()) std::cerr << line << '\n';
}

TrainedModel search_or_refit(const Arguments& arguments) {
  std::optional<RecipeFile> recipe;
  if (!arguments.recipe.empty()) recipe = RecipeFile::read(arguments.recipe);
  if (ranks().leads()) require_replaceable(arguments.out);
  const auto training =
      TrainingTable::read(arguments.table, arguments.job, recipe ? &*recipe : nullptr);
  for (const auto& warning : training.warnings) say("pllf: warning: " + warning);
  if (recipe) return refit(training, *recipe, arguments.job, arguments.out);
  return train(training, arguments.job,
               {.progress = ranks().leads() ? show_progress("Tuning") : nullptr,
                .note = say,
                .resume = arguments.out,
                .ranks = &ranks()});
}

ModelOnFile open(const Arguments& arguments) {
  return {arguments.folder, arguments.table, arguments.job,
          [](const std::string& notice) { std::cerr << "pllf: note: " << notice << '\n'; }};
}

void write(const Arguments& arguments, TableParts (ModelOnFile::*results)() const) {
  const ModelOnFile model = open(arguments);
  if (arguments.out.empty()) {
    write_csv((model.*results)(), std::cout);
    return;
  }
  model.require_no_input(arguments.out);
  write_csv((model.*results)(), arguments.out, arguments.force);
}

}  // namespace

void tune(const Arguments& arguments) {
  require(!arguments.verbose || arguments.job.method != "paper",
          "--method paper has no candidates to list; leave out --verbose");
  const TrainedModel trained = search_or_refit(arguments);
  ranks().finish();
  if (!ranks().leads()) return;
  trained.save(arguments.out);
  if (arguments.json) {
    std::cout << trained.result().dump(2, ' ', false, nlohmann::json::error_handler_t::replace)
              << '\n';
    return;
  }
  std::cout << trained.summary << "Fitted on all "
            << (trained.model.predictor.outliers.empty() ? "" : "other ") << "rows and saved in "
            << arguments.out << ", with a report in report.html.\n";
  if (arguments.verbose) std::cout << list_candidates(trained.searched.value());
}

void predict(const Arguments& arguments) { write(arguments, &ModelOnFile::predictions); }

void decide(const Arguments& arguments) { write(arguments, &ModelOnFile::decisions); }

void evaluate(const Arguments& arguments) {
  const Evaluation found = open(arguments).evaluate(arguments.baseline);
  std::cout << (arguments.json ? found.to_json().dump(2) + '\n' : found.summary());
}

}  // namespace pllf::cli
