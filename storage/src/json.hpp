#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "pllf/derived_features.hpp"
#include "pllf/problem_spec.hpp"

/// The JSON forms that recipes and model folders share.
namespace pllf {

using nlohmann::json;

void to_json(json& saved, const ColumnRoles& roles);
/// Roles that it leaves out are not used.
void from_json(const json& saved, ColumnRoles& roles);

NLOHMANN_JSON_SERIALIZE_ENUM(ColumnKind, {{ColumnKind::number, "number"},
                                          {ColumnKind::category, "category"},
                                          {ColumnKind::date, "date"},
                                          {ColumnKind::clock, "clock"},
                                          {ColumnKind::step, "step"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UsualSpelling, decimal, separator, date_format)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EarlierTable::Feature, column, kind, date_format, variety,
                                   numbered)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EarlierTable, targets, features, labels, habits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FeatureCoding, column, kind, levels, numbered, has_order, offset,
                                   unit, range, trend_limit, date_format, has_month, has_season,
                                   has_hours, raw_times, variety, empty)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schema, layout, targets, items, features, left_out, habits)
// Formats 1 and 2 have only the first three.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DerivedKinds, logs, codes, groups, stacked, pilot)

/// A text as it is, and anything else as JSON writes it.
inline std::string scalar_text(const json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

json problem_to_json(const ProblemSpec& spec);
/// Its files are looked for in `folder`.
ProblemSpec problem_from_json(const json& saved, const std::filesystem::path& folder);

/// The schema in a `model.json` of any format.
Schema schema_from_json(json saved);

/// Throws `Error` unless the file is JSON in a format version that this release reads.
json read_versioned(const std::filesystem::path& file);

}  // namespace pllf
