#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "pllf/tune.hpp"

/// The built-in learners by name: linear, xgboost and mlp. The last two can train on the `device`
/// cuda; linear models always train on the processor. LibTorch is loaded only where it is needed.
namespace pllf {

std::shared_ptr<const Learner> make_learner(const std::string& name,
                                            const Parameters& parameters = {},
                                            const std::string& device = "cpu");

/// With the settings of Hong and others (2025).
std::shared_ptr<const Learner> paper_learner(const std::string& name,
                                             const std::string& device = "cpu");

/// What the default search tries on data of this shape, for one name or for "auto".
Learners search_learners(const std::string& name, const Dataset& data,
                         const std::string& device = "cpu");

/// Reads what a built-in learner's model saved.
std::unique_ptr<Model> load_part(const Learner& learner, const std::filesystem::path& file);

/// Writes a saved MLP again as a TorchScript module. Does nothing if pllf was built without
/// LibTorch.
void export_script(const std::filesystem::path& weights, const std::filesystem::path& script);

}  // namespace pllf
