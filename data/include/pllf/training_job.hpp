#pragma once

#include <memory>
#include <optional>
#include <string>

#include "pllf/model_folder.hpp"
#include "pllf/paper.hpp"
#include "pllf/tune.hpp"

/// From a table and a user's choices to a model, for the command and for Python.
namespace pllf {

/// A table, coded and with its problem posed. It keeps little of the table itself.
struct History {
  /// A `custom` problem takes the place of the one that is `given`.
  History(const Table& table, const Layout& layout, ProblemSpec given,
          std::shared_ptr<const Problem> custom = nullptr);

  /// A decision's row in the table, and its group's name if it has one.
  std::string name_of(size_t decision) const;

  Schema schema;
  ProblemSpec spec;
  Rows rows;
  std::shared_ptr<const Problem> problem;

 private:
  Table names_;
};

/// The options of `pllf tune` that steer the search.
struct Choices {
  std::string model = "auto", method = "auto", loss = "auto", device = "cpu";
  size_t gap = 0;
  bool single = false;
  /// The seed, time limit, folds, callbacks and the rest. Its losses count if `loss` is auto.
  TuneOptions options = {};
  Learners learners = {};  ///< In place of those that `model` names.
};

struct Outcome {
  SavedModel model;
  ModelExtras extras;
  std::string summary;  ///< In plain words.
  /// The evidence: that of the default search, that of the paper's method, or none after a refit.
  std::optional<TuneSummary> searched = {};
  std::optional<PaperResult> evolved = {};
};

/// What the default search runs with, as a `FoldWorker` needs them too.
TuneOptions search_options(const History& history, const Choices& choices);

Outcome train(const History& history, const Choices& choices);
Outcome retrain(const History& history, const RecipeFile& recipe, const std::string& device);

}  // namespace pllf
