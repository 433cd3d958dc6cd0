#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "pllf/expansion.hpp"
#include "pllf/posed_problem.hpp"

/// The JSON forms that recipes and model folders share.
namespace pllf {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layout, targets, ignore, keep, categorical, group, item, time,
                                   sample_weight, residual_scale, under_weight, over_weight)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Basis, logs, codes, groups)

/// A text as it is, and anything else as JSON writes it.
inline std::string scalar_text(const json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

json problem_to_json(const ProblemSpec& spec);
/// Its files are looked for in `folder`.
ProblemSpec problem_from_json(const json& saved, const std::filesystem::path& folder);

json losses_to_json(const std::vector<Loss>& losses);

/// Throws `Error` unless the file is JSON in a format version that this release reads.
json read_versioned(const std::filesystem::path& file);

}  // namespace pllf
