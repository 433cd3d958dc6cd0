#include "pllf/train.hpp"

#include "pllf/job_summary.hpp"
#include "pllf/report.hpp"
#include "pllf/resume_record.hpp"
#include "pllf/summary.hpp"

namespace pllf {
namespace {

Learners offered(Learners named, const JobOptions& options, const JobHooks& hooks) {
  if (!options.own_learners.empty()) {
    require(!options.single,
            "single makes a model that runs without pllf; your own estimator "
            "cannot be saved so, and tune_loss gives it alone");
    if (!options.own_beside) named.clear();
    for (const auto& own : options.own_learners) named.push_back(make_learner("own", own));
    std::ranges::stable_partition(named, &Learner::takes_any_loss);
  }
  const auto on_device = [](const auto& learner) {
    return learner_kind(learner->name()).on_device;
  };
  require(options.device == "cpu" || std::ranges::any_of(named, on_device), named[0]->name(),
          " models train on the processor; leave out --device");
  return hooks.learners ? hooks.learners(named) : named;
}

TrainedModel by_paper(const TrainingTable& training, const JobOptions& options,
                      const JobHooks& hooks) {
  require(options.losses().empty(), "--method paper tunes its own loss; leave out --loss");
  require(!options.time_limit,
          "--method paper makes a fixed number of fits; leave out --time-limit");
  require(options.gap == 0 && !options.folds && hooks.folds.empty(),
          "--method paper makes the paper's splits; leave out --gap and any folds");
  const auto learners = offered({paper_learner(options.model, options.device)}, options, hooks);
  require(learners.size() == 1 && learners[0]->takes_any_loss(),
          "--method paper needs one model, which can train under any loss");
  const auto result = tune_paper(training.rows.data, *training.problem, learners[0],
                                 {.seed = options.seed.value_or(0),
                                  .progress = hooks.progress,
                                  .dispatcher = hooks.dispatcher});
  auto trained = trained_model(
      training, result.predictor, {.losses = {result.ga.best}}, summarise_paper_splits(training),
      concat("Model: ", learners[0]->title(), ", under the slopes that the paper's GA found.\n",
             summarise(result)));
  trained.evolved = result;
  return trained;
}

TrainedModel by_search(const TrainingTable& training, const JobOptions& options,
                       const JobHooks& hooks) {
  const Dataset& data = training.rows.data;
  const auto learners = offered(
      search_learners(options.model, data, options.device, options.single, hooks.uninstalled),
      options, hooks);
  const auto tuned =
      tune(data, *training.problem, learners, search_options(training, options, hooks));
  std::string results = summarise_models(tuned.predictor);
  if (tuned.summary.searched < data.decisions()) {
    results += concat("The search used a random ", tuned.summary.searched, " of the decisions.\n");
  }
  auto trained = trained_model(
      training, tuned.predictor, {.losses = tuned.losses, .losses_on_logs = tuned.losses_on_logs},
      summarise_folds(training, tuned.summary.folds, options.gap, !hooks.folds.empty()),
      results + summarise(tuned.summary));
  trained.searched = tuned.summary;
  return trained;
}

}  // namespace

TuneOptions search_options(const TrainingTable& training, const JobOptions& options,
                           const JobHooks& hooks) {
  TuneOptions search{.seed = options.seed.value_or(0),
                     .losses = options.losses(),
                     .folds = hooks.folds,
                     .time_limit = options.time_limit.value_or(0),
                     .abandon = hooks.abandon,
                     .progress = hooks.progress,
                     .dispatcher = hooks.dispatcher};
  const bool each =
      std::ranges::any_of(search.losses, [](auto& loss) { return loss.given.size() > 1; });
  require(!each || !training.reordered,
          "--loss has a loss for each target, but --targets has them in another order than the "
          "table; name them in the table's order");
  const Dataset& data = training.rows.data;
  require(options.gap == 0 || training.rows.in_time_order, "--gap needs --time");
  require(options.gap == 0 || search.folds.empty(), "--gap cannot change folds that you give");
  if (search.folds.empty()) {
    const size_t count = options.folds.value_or(kUsualFolds);
    search.folds = training.rows.in_time_order ? forward_folds(data, data.dates, options.gap, count)
                                               : contiguous_folds(data, count);
  }
  return options.single ? search.single() : search;
}

TrainedModel train(const TrainingTable& training, const JobOptions& options,
                   const JobHooks& hooks) {
  options.validate();
  const Ranks& ranks = *hooks.ranks;
  const Dispatcher workers =
      hooks.dispatcher ? hooks.dispatcher : [&](const JobBatch& batch) { ranks.share(batch); };
  ResumeRecord record(hooks.resume, training, options, hooks.folds, ranks);
  if (hooks.note && record.size() > 0) {
    hooks.note(concat("Resuming after ", record.size(), " fits."));
  }
  JobHooks recorded = hooks;
  recorded.dispatcher = [&](const JobBatch& batch) {
    require(!hooks.abandon.stop_requested(), "the search was abandoned");
    record.dispatch(batch, workers);
  };

  TrainedModel trained;
  with_threads(options.thread_count(), [&] {
    trained = (options.method == "paper" ? by_paper : by_search)(training, options, recorded);
    if (!ranks.leads()) return;
    trained.importance = shuffle_columns(training, trained.model.predictor);
    trained.extras.report = report_page(training, trained);
  });
  trained.extras.exported = options.single;
  trained.resume_record = record.file();
  return trained;
}

}  // namespace pllf
