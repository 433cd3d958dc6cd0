#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pllf/validation.hpp"

/// Pieces of HTML. Each takes plain text, and escapes it.
namespace pllf::html {

/// An element that holds only text, such as `p` or `h2`.
std::string element(std::string_view tag, std::string_view text);
std::string table(const std::vector<std::string>& header,
                  std::span<const std::vector<std::string>> rows);

struct Bar {
  std::string name;
  Estimate value;
  std::string note = {};
};
/// A table with a bar and its 95% interval in each row.
std::string bars(const std::string& names, const std::string& values, std::span<const Bar> rows);

struct Series {
  /// `line`, `faint` or `dots`.
  const char* style;
  std::vector<std::pair<double, double>> points;
};
std::string plot(const std::string& across, const std::string& up, std::span<const Series> series);

/// A whole page, with its styles and nothing to fetch.
std::string page(const std::string& title, const std::string& body);

}  // namespace pllf::html
