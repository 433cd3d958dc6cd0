#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>

namespace pllf {

/// Throws `Error` with the cause.
std::ifstream open_file(const std::filesystem::path& file);
std::string read_file(const std::filesystem::path& file);
void write_file(const std::filesystem::path& file, std::string_view content);

/// A hidden name beside `path`, for what belongs to the making of it.
std::filesystem::path hidden_beside(const std::filesystem::path& path, std::string_view ending);

/// Has `make` create a file or folder under a temporary name, and then puts that in the place of
/// `path` in one step. Whatever happens, `path` holds the old content or the new, whole.
void replace_atomically(const std::filesystem::path& path,
                        const std::function<void(const std::filesystem::path&)>& make);

}  // namespace pllf
