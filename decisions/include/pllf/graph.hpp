#pragma once

#include <string>
#include <vector>

namespace pllf {

struct Graph {
  struct Edge {
    std::size_t from, to;
    std::size_t item;  ///< Whose cost it has. The two ways of a street may share an item.
  };
  std::vector<Edge> edges;
  std::vector<std::string> node_names = {};  ///< For messages; optional.
};

}  // namespace pllf
