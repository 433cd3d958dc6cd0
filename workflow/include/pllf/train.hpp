#pragma once

#include "pllf/ranks.hpp"
#include "pllf/trained_model.hpp"

/// From a table and a user's options to a model with its report, for the command and for Python.
namespace pllf {

/// What a front end lends to a search. Unlike its options, these are not data.
struct JobHooks {
  ProgressCallback progress = {};
  std::function<void(const std::string&)> note = {};
  std::stop_token abandon = {};
  /// The folder that the model is meant for, beside which a resume record is kept. Empty for none.
  std::filesystem::path resume = {};
  /// Where the fits run: by the dispatcher, or else shared among the ranks.
  Dispatcher dispatcher = {};
  const Ranks* ranks = &Ranks::alone();
  std::vector<Fold> folds = {};               ///< The user's own.
  std::vector<std::string> uninstalled = {};  ///< Learners whose frameworks are missing.
  /// Given the learners that the options name, returns those to use.
  std::function<Learners(Learners)> learners = {};
};

/// Only the leading rank's model has a report.
TrainedModel train(const TrainingTable& training, const JobOptions& options,
                   const JobHooks& hooks = {});

/// What the default search runs with, as a `FoldWorker` needs them too.
TuneOptions search_options(const TrainingTable& training, const JobOptions& options,
                           const JobHooks& hooks);

}  // namespace pllf
