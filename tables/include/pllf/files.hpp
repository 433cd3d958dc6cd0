#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace pllf {

/// What a file held when it was read, to be used in its place; or null.
using HeldFile = std::shared_ptr<const std::string>;

/// Throws `Error` with the cause.
std::ifstream open_file(const std::filesystem::path& file);
std::string read_file(const std::filesystem::path& file);
void write_file(const std::filesystem::path& file, std::string_view content);

/// A hidden name beside `path`, for what belongs to the making of it.
std::filesystem::path hidden_beside(const std::filesystem::path& path, std::string_view ending);

/// Throws `Error` with the cause unless `replace_atomically` could put something at `path`.
void require_writable(const std::filesystem::path& path);

/// Has `make` create a file or folder under a temporary name, and then puts that in the place of
/// `path` in one step. Whatever happens, `path` holds the old content or the new, whole.
void replace_atomically(const std::filesystem::path& path,
                        const std::function<void(const std::filesystem::path&)>& make);

/// Calls `read`, and again whenever the folder was replaced meanwhile, so that all which it reads
/// is of one version.
void read_steadily(const std::filesystem::path& folder, const std::function<void()>& read);

}  // namespace pllf
