#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>
#include <variant>
#include <vector>

#include "pllf/matrix.hpp"

namespace pllf {

struct OutputColumn {
  std::string name;
  std::variant<std::vector<double>, std::vector<std::string>> values;
};
using OutputTable = std::vector<OutputColumn>;

OutputTable to_columns(const std::vector<std::string>& names, const Matrix<double>& values);

/// Text that a spreadsheet would run as a formula gets an apostrophe in front.
std::string to_csv(const OutputTable& table, bool header = true);

/// Hands the parts of a table, which all have the same columns, to the function that it is given.
using TableParts = std::function<void(const std::function<void(const OutputTable&)>&)>;

void write_csv(const TableParts& parts, std::ostream& out);
/// Writes the file whole or not at all. Unless `force` is set, it replaces only an empty file or
/// one with the same header, so a slip cannot destroy a table of other data.
void write_csv(const TableParts& parts, const std::filesystem::path& file, bool force = false);

}  // namespace pllf
