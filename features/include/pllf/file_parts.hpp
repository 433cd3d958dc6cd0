#pragma once

#include <filesystem>
#include <functional>

#include "pllf/schema.hpp"

namespace pllf {

/// Hands over a file's rows in order, a run of whole decisions at a time, so that memory does not
/// grow with the file. A long table is read twice; from a pipe it comes as one part.
void for_each_part(const std::filesystem::path& file, const Schema& schema, Schema::Use use,
                   const Spelling& spelling, BareRows bare_rows,
                   const std::function<void(const Table&, DecisionRows&)>& take);

}  // namespace pllf
