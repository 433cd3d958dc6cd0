#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

/// Names of columns, categories, items and nodes, which match whatever their case and spacing.
namespace pllf {

std::string_view trim(std::string_view text);

/// Its start, for a message, cut between characters.
std::string_view shortened(std::string_view text, size_t most = 60);

/// The form that names are compared in: Unicode's NFKC case folding, with single spaces.
std::string fold(std::string_view name);

/// The same for a category or an item, which may also end in a stray full stop.
std::string fold_value(std::string_view text);

/// Whether a name is the pattern, or matches it as a shell glob.
bool matches(std::string_view pattern, std::string_view name);

/// The position of the name among these, preferring one that is spelled exactly so.
std::optional<size_t> find_name(std::span<const std::string> names, std::string_view name);

/// Orders numbers, and digits within names, by their value: h2 comes before h10.
bool natural_less(const std::string& a, const std::string& b);

/// The name that this one is most likely a slip for, if any is close.
std::optional<std::string> nearest(std::span<const std::string> names, std::string_view name);

/// `; did you mean "x"?` if one of the names is close, and otherwise a list of the first few.
std::string suggest(std::span<const std::string> names, std::string_view name);

}  // namespace pllf
