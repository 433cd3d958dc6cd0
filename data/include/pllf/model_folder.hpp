#pragma once

#include <filesystem>

#include "pllf/predictor.hpp"
#include "pllf/recipe_file.hpp"

/// A self-contained model on disk. docs/command.md lists its files.
namespace pllf {

inline constexpr int kModelFormat = 2;

struct SavedModel {
  Schema schema;
  ProblemSpec problem;
  Predictor predictor;
};

/// What a model folder holds besides the model.
struct ModelExtras {
  nlohmann::json fit;        ///< The recipe.
  std::vector<Loss> losses;  ///< The tuned loss, if there is one.
  bool losses_on_logs = false;
  bool script = false;      ///< Whether a network that stands alone is also written as TorchScript.
  std::string report = {};  ///< A page of HTML, or empty.
};

/// Throws `Error` unless the folder is absent, empty, or holds only an earlier model.
void require_replaceable(const std::filesystem::path& folder);
void save_model(const SavedModel& model, const ModelExtras& extras,
                const std::filesystem::path& folder);
SavedModel load_model(const std::filesystem::path& folder);
/// The manifest and what it lists. Throws `Error` if the model is damaged, or is too new.
std::vector<std::string> model_files(const std::filesystem::path& folder);
/// As safely as `save_model`.
void copy_model(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace pllf
