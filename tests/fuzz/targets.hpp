#pragma once

#include <filesystem>
#include <string_view>

namespace pllf::fuzz {

/// Reads the bytes as a `loss` file, a `graph` file or one file of a `model` folder, and uses the
/// result. Returns whether they were accepted; a refusal must be an `Error`, or it is passed on.
bool attempt(std::string_view target, std::string_view bytes);

/// Writes valid inputs to start from.
void write_seeds(std::string_view target, const std::filesystem::path& folder);

}  // namespace pllf::fuzz
