#pragma once

#include <filesystem>

#include "pllf/fitted_costs.hpp"
#include "pllf/predictor.hpp"
#include "pllf/recipe_file.hpp"
#include "pllf/table_problem.hpp"

/// A self-contained model on disk. docs/command.md lists its files.
namespace pllf {

inline constexpr int kModelFormat = 3;

struct SavedModel {
  /// [rows, targets]. Throws `Error` for a row whose newsvendor's costs the model cannot follow.
  Matrix<double> predict(const Table& table, const DecisionRows& rows) const;
  /// A problem for these rows, which may be another than its own. Throws `Error` if its
  /// predictions cannot serve that.
  TableProblem bind_problem(const ProblemSpec& spec, const Table& table, DecisionRows& rows,
                            std::shared_ptr<const Problem> custom = nullptr) const;

  Schema schema;
  ProblemSpec problem;
  Predictor predictor;
  FittedCosts costs = {};
};

/// What a model folder holds besides the model.
struct ModelExtras {
  nlohmann::json fit;        ///< The recipe as the user wrote it, or null for the predictor's own.
  std::vector<Loss> losses;  ///< The tuned loss, if there is one.
  bool losses_on_logs = false;
  bool exported = false;  ///< Whether a model that stands alone is also written for its framework.
  std::string report = {};  ///< A page of HTML, or empty.
  size_t labels = 0;        ///< For the recipe's `EarlierTable`.
};

/// Throws `Error` unless the folder can be written, and is absent, empty, or holds only an earlier
/// model and what file browsers and editors leave behind.
void require_replaceable(const std::filesystem::path& folder);
bool holds_a_model(const std::filesystem::path& folder);
void save_model(const SavedModel& model, const ModelExtras& extras,
                const std::filesystem::path& folder);
/// One whole model, even while the folder is being replaced. It needs the folder no longer.
SavedModel load_model(const std::filesystem::path& folder);
/// The manifest and what it lists. Throws `Error` if the model is damaged, or is too new.
std::vector<std::string> model_files(const std::filesystem::path& folder);
/// The same with their contents, all of one model.
std::map<std::string, std::string> read_model_files(const std::filesystem::path& folder);
/// As safely as `save_model`. A `problem` takes the place of the model's own.
void copy_model(const std::filesystem::path& from, const std::filesystem::path& to,
                const std::optional<ProblemSpec>& problem = {});
/// Whether one model's file gives the predictions by itself, from the coded features.
bool stands_alone(const Predictor& predictor);

}  // namespace pllf
