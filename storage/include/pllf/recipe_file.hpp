#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <span>
#include <string>

#include "pllf/problem_spec.hpp"
#include "pllf/recipe.hpp"

namespace pllf {

/// What `recipe.json` holds: how to read a table, the problem, and how to fit.
struct RecipeFile {
  /// From the file, or from the model folder that holds it.
  static RecipeFile read(const std::filesystem::path& path);
  static nlohmann::json to_json(const Recipe& recipe);

  /// A learner's parameter may be an object with a value per feature name, such as
  /// `"monotone_constraints": {"price": -1}`. Features that it leaves out get 0.
  Recipe recipe(std::span<const std::string> feature_names,
                const std::string& device = "cpu") const;

  ColumnRoles layout;
  ProblemSpec problem;
  nlohmann::json fit;  ///< As written, so that a refit's folder keeps the user's edits.
  EarlierTable earlier = {};
  /// Formats 1 and 2 bound a list of costs by the order of the items, which only the model kept.
  bool lists_by_order = false;
};

/// Reads a piecewise loss, a list with one for each target, or a loss by name with its settings.
LossChoice read_loss(const std::filesystem::path& file);
LossChoice loss_from_json(const nlohmann::json& saved);
nlohmann::json loss_to_json(const LossChoice& loss);

nlohmann::json losses_to_json(const std::vector<Loss>& losses);
std::vector<Loss> losses_from_json(const nlohmann::json& saved);

}  // namespace pllf
