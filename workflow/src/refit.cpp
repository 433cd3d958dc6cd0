#include "pllf/refit.hpp"

#include "pllf/report.hpp"
#include "pllf/summary.hpp"

namespace pllf {
namespace {

void require_refittable(const TrainingTable& training, const RecipeFile& recipe,
                        const ColumnRoles& roles, bool replacing) {
  const Dataset& data = training.rows.data;
  const size_t labelled = std::ranges::count_if(index_range(0, data.decisions()),
                                                [&](size_t i) { return data.labelled(i); });
  require(labelled >= kFewestDecisions, "the table has ", counted(labelled, "labelled decision"),
          ", but a refit needs at least ", kFewestDecisions);
  const size_t before = recipe.earlier.labels;
  const auto counts = training.label_counts();
  const auto fewest = std::ranges::min_element(counts);
  const auto has = concat("the target \"", training.schema.targets[fewest - counts.begin()],
                          "\" has ", counted(*fewest, "value"));
  // A search may itself have had fewer, and then as many will do.
  require(*fewest >= std::min(before > 0 ? before : kFewestDecisions, kFewestDecisions), has,
          ", which is too few to refit on");
  require(!replacing || *fewest >= std::min<size_t>(before / 20, 1000), has, ", but had ", before,
          " in the search; that is too few to replace a model with, so refit on the whole history, "
          "or choose another --out");

  const Recipe plan = recipe.recipe(training.schema.feature_names());
  const auto takes_sides = [](const Candidate& member) { return member.loss.traits().takes_sides; };
  const auto takes_scales = [](const Candidate& member) {
    return member.loss.traits().has_breakpoints && !member.pilot.log_link;
  };
  constexpr auto kSearch = "; search again, without --recipe";
  require((roles.under_weight.empty() && roles.over_weight.empty()) ||
              (!plan.difference && std::ranges::all_of(plan.members, takes_sides)),
          "this recipe's losses take no --under-weight or --over-weight", kSearch);
  require(roles.residual_scale.empty() || std::ranges::any_of(plan.members, takes_scales),
          "this recipe's losses take no --residual-scale", kSearch);
}

bool holds_an_export(const std::filesystem::path& folder) {
  std::error_code absent;
  return std::ranges::any_of(
      std::filesystem::directory_iterator(folder, absent), [](const auto& entry) {
        const auto extension = entry.path().extension().string();
        return !extension.empty() &&
               std::ranges::count(learner_kinds(), extension, &LearnerKind::exported_as) > 0;
      });
}

}  // namespace

TrainedModel fit_recipe(const TrainingTable& training, const RecipeFile& recipe,
                        const JobOptions& options) {
  const Recipe plan = recipe.recipe(training.schema.feature_names(), options.device);
  const auto on_device = [](const Candidate& member) {
    return learner_kind(member.learner->name()).on_device;
  };
  require(options.device == "cpu" || std::ranges::any_of(plan.members, on_device),
          "this recipe's models train on the processor; leave out --device");
  Predictor predictor;
  with_threads(options.thread_count(),
               [&] { predictor = refit(plan, training.rows.data, *training.problem); });
  require(
      !options.single || stands_alone(predictor),
      "--single needs the recipe of one plain model, but this one averages, takes logs, derives "
      "features or adds to a ridge fit; search again with --single");
  ModelExtras extras{
      .fit = recipe.fit, .exported = options.single, .labels = recipe.earlier.labels};
  for (const Member& member : predictor.members) {
    if (member.losses.empty()) continue;
    extras.losses = member.losses;
    extras.losses_on_logs = !member.link.identity();
    break;
  }
  auto trained =
      trained_model(training, predictor, extras, {},
                    summarise_models(predictor) +
                        "Fitted from the recipe with no search, so its regret was not measured.\n");
  trained.extras.report = report_page(training, trained);
  return trained;
}

TrainedModel refit(const TrainingTable& training, RecipeFile recipe, const JobOptions& options,
                   const std::filesystem::path& replacing) {
  options.validate();
  const auto given = options.to_json();
  const JobOptions plain;
  JobOptions::fields(plain, [&, usual = plain.to_json()](const OptionInfo& option, const auto&) {
    require(
        option.widest_use != OptionInfo::Use::searching || given[option.name] == usual[option.name],
        "a refit makes no search; leave out ", flag_of(option.name));
  });
  require_refittable(training, recipe, options.roles,
                     !replacing.empty() && holds_a_model(replacing));
  if (options.seed) recipe.fit["seed"] = *options.seed;
  auto trained = fit_recipe(training, recipe, options);
  // Whoever reads the old model's exported file will look for the new one's.
  trained.extras.exported = options.single || holds_an_export(replacing);
  return trained;
}

}  // namespace pllf
