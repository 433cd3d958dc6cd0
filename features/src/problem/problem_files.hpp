#pragma once

#include "pllf/graph.hpp"
#include "pllf/matrix.hpp"
#include "pllf/table.hpp"

/// The tables that a problem's options name, bound to its items by name.
namespace pllf {

/// A square matrix with the items as its header.
Matrix<double> read_item_matrix(const Table& file, const std::vector<std::string>& items);

/// Edges as name,from,to, where each name is one of the items' `names`.
Graph read_graph(const std::filesystem::path& path, const HeldFile& content,
                 const std::vector<std::string>& names);

}  // namespace pllf
