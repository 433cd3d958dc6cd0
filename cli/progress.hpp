#pragma once

#include <string>

#include "pllf/validation.hpp"

namespace pllf::cli {

/// Shows progress on standard error: a bar on a terminal, and a few plain lines in a log. The bar
/// goes away with the last copy of the callback.
ProgressCallback show_progress(const std::string& label);

}  // namespace pllf::cli
