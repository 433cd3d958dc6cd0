#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "pllf/learner.hpp"

/// The learners that users can ask for by name, each with the settings that the searches give it.
namespace pllf {

struct LearnerKind {
  using Made = std::shared_ptr<const Learner>;

  std::string name;        ///< As `--model` and a recipe have it, and as its `Learner::name` is.
  bool on_device = false;  ///< Whether it can train on a GPU.
  bool portable = false;   ///< Whether its saved models run without pllf.
  bool blended = false;    ///< Whether the default search averages over it.
  /// From a recipe's parameters.
  Made (*make)(const Parameters&, const std::string& device);
  /// What the default search tries on data of this shape. Null if it is only for recipes.
  Made (*for_search)(const Dataset&, const std::string& device) = nullptr;
  Parameters for_paper = {};  ///< The settings of Hong and others (2025).
  bool paper_default = false;
  /// Reads a saved model, if `Learner::load` cannot read every format of it.
  std::unique_ptr<Model> (*load)(const std::filesystem::path& file) = nullptr;
  /// Writes a saved model again for its framework, beside that file and with this extension.
  void (*export_model)(const std::filesystem::path& file) = nullptr;
  std::string exported_as = {};
};

/// Each learner's source file defines this for a tag of its own.
template <class Tag>
LearnerKind describe_learner();

/// Tells how to make the learners of the name "own", which are a Python user's estimators.
void offer_own_learners(LearnerKind::Made (*make)(const Parameters&));

/// The quickest first, which is the order that the search wants.
const std::vector<LearnerKind>& learner_kinds();
/// Throws `Error` if there is none.
const LearnerKind& learner_kind(const std::string& name);
/// Those that can be searched.
std::vector<std::string> learner_names();

LearnerKind::Made make_learner(const std::string& name, const Parameters& parameters = {},
                               const std::string& device = "cpu");
/// In these two, "auto" is a name too. For a search it stands for the blended learners and any that
/// can use the device or, for a `single` model, for the portable ones. The `uninstalled` are left
/// out of those, and not even constructed.
LearnerKind::Made paper_learner(const std::string& name, const std::string& device = "cpu");
std::vector<LearnerKind::Made> search_learners(const std::string& name, const Dataset& data,
                                               const std::string& device = "cpu",
                                               bool single = false,
                                               const std::vector<std::string>& uninstalled = {});

}  // namespace pllf
