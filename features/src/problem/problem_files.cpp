#include "problem/problem_files.hpp"

#include "pllf/cells.hpp"
#include "pllf/keys.hpp"
#include "pllf/names.hpp"

namespace pllf {

Matrix<double> read_item_matrix(const Table& file, const std::vector<std::string>& items) {
  // The rows follow the order of the number columns, unless a column of names labels them.
  std::vector<std::string> row_names;
  std::vector<std::string> labels;
  for (size_t j = 0; j < file.names().size(); ++j) {
    if (kind_of(file, j) == ColumnKind::number || find_name(items, file.names()[j])) {
      row_names.push_back(file.names()[j]);
    } else if (labels.empty()) {
      for (size_t row = 0; row < file.rows(); ++row) labels.emplace_back(file.text(row, j));
    }
  }
  for (const auto& item : items) file.column(item);
  require(file.rows() == row_names.size(), file.file(), " must be square, but it has ", file.rows(),
          " rows and ", row_names.size(), " columns of numbers");
  if (!labels.empty()) row_names = labels;
  std::vector<size_t> places;
  for (const auto& item : items) {
    const auto place = find_name(row_names, item);
    if (!place) fail(file.file(), " has no row for the item \"", item, '"');
    places.push_back(*place);
  }
  Matrix<double> matrix(items.size(), items.size());
  for (size_t j = 0; j < items.size(); ++j) {
    const auto values = read_required_numbers(file, file.column(items[j]));
    for (size_t i = 0; i < items.size(); ++i) matrix(i, j) = values[places[i]];
  }
  return matrix;
}

Graph read_graph(const std::filesystem::path& path, const HeldFile& content,
                 const std::vector<std::string>& names) {
  const std::vector<std::string> header{"name", "from", "to"};
  const Table file(path, header, {}, content);
  Numbering nodes;
  Numbering edges;
  const auto cell = [&](size_t row, size_t k) {
    const size_t column = file.column(header[k]);
    if (file.text(row, column).empty()) fail(file.where(row, column), ": the name is missing");
    return file.text(row, column);
  };
  for (size_t row = 0; row < file.rows(); ++row) edges.add(cell(row, 0));
  Numbering items;
  for (const auto& item : names) {
    if (!edges.find(item)) {
      fail(file.file(), " has no edge for the item \"", item, '"', suggest(edges.names, item));
    }
    items.add(item);
  }
  Graph result;
  for (size_t row = 0; row < file.rows(); ++row) {
    const auto item = items.find(cell(row, 0));
    if (!item) {
      fail(file.where(row), ": the edge \"", cell(row, 0), "\" is not an item, so it has no cost");
    }
    result.edges.push_back({nodes.add(cell(row, 1)), nodes.add(cell(row, 2)), *item});
  }
  result.node_names = nodes.names;
  return result;
}

}  // namespace pllf
