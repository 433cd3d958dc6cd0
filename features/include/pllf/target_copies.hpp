#pragma once

#include "pllf/schema.hpp"

namespace pllf {

/// A warning for each of the first few features that repeat a target, in any unit. Such a column is
/// seldom known beforehand, but only the user can tell.
std::vector<std::string> copies_of_targets(const Schema& schema, const Dataset& data);

}  // namespace pllf
