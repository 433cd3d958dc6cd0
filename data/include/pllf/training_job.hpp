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
  /// A `custom` problem takes the place of the one that is `given`. The roles and the problem
  /// are changes to those of the `recipe`, if there is one.
  History(const Table& table, const Layout& roles, const ProblemSpec& given,
          std::shared_ptr<const Problem> custom = nullptr, const RecipeFile* recipe = nullptr);

  /// A decision's row in the table, and its group's name if it has one.
  std::string name_of(size_t decision) const;

  /// Per target, its labels that have some weight.
  std::vector<size_t> label_counts() const;

  ProblemSpec spec;
  Schema schema;
  Rows rows;
  std::shared_ptr<const Problem> problem;
  FittedCosts costs;
  std::string date_column;  ///< Where `rows.data.dates` are from, if there are any.
  /// Whether the targets were named in another order than the table's, which is the one they keep.
  bool reordered = false;
  std::vector<std::string> warnings;

 private:
  Table names_;
};

/// The options of `pllf tune` that steer the search.
struct Choices {
  std::string model = "auto", method = "auto", loss = "auto", device = "cpu";
  size_t gap = 0;
  size_t folds = 0;  ///< How many to make, or 0 for the usual number.
  bool single = false;
  /// The seed, time limit, folds, callbacks and the rest. Its losses count if `loss` is auto.
  TuneOptions options = {};
  Learners learners = {};  ///< In place of those that `model` names.
};

struct Outcome {
  SavedModel model;
  ModelExtras extras;
  std::string job;      ///< What was understood, in plain words.
  std::string summary;  ///< That, and what was found.
  /// The evidence: that of the default search, that of the paper's method, or none after a refit.
  std::optional<TuneSummary> searched = {};
  std::optional<PaperResult> evolved = {};
};

/// What the default search runs with, as a `FoldWorker` needs them too.
TuneOptions search_options(const History& history, const Choices& choices);

Outcome train(const History& history, const Choices& choices);
/// Fits the recipe, whatever the rows. Of the choices, the device and `single` count.
Outcome retrain(const History& history, const RecipeFile& recipe, const Choices& choices);
/// Throws `Error` if a refit would be of too few rows, or would make no use of the `roles` that
/// were given for it. One that is `replacing` a model needs more rows.
void require_refittable(const History& history, const RecipeFile& recipe, const Layout& roles,
                        bool replacing);

}  // namespace pllf
