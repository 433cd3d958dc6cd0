#pragma once

#include "json.hpp"
#include "pllf/predictor.hpp"

/// A fitted predictor in a model folder: a file for each part, and JSON that says how they combine.
namespace pllf {

/// A model that stands alone is `exported` for its framework too, if its learner can do that.
json save_predictor(const Predictor& predictor, const std::filesystem::path& folder, bool exported);
Predictor load_predictor(const json& saved, const std::filesystem::path& folder);

/// Throws `Error` unless it is within the folder: a model from elsewhere must not reach other
/// files.
std::filesystem::path inside(const std::filesystem::path& folder, const std::string& name);

}  // namespace pllf
