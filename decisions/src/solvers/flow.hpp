#pragma once

#include <span>
#include <vector>

#include "pllf/shortest_path.hpp"

namespace pllf {

/// A graph as its algorithms need it, without loops from a node to itself.
struct ShortestPath::Network {
  explicit Network(const Graph& graph);

  size_t nodes = 0;
  size_t items = 0;
  bool acyclic = false;
  std::vector<Graph::Edge> edges;  ///< If acyclic, each comes after all those into its tail.
  std::vector<std::vector<size_t>> out, in;  ///< Per node, its edges.
};

/// Marks the edges of the cheapest unit flow. Returns false if there is no path.
bool cheapest_flow(const ShortestPath::Network& network, size_t from, size_t to,
                   std::span<const double> costs, std::vector<char>& used);

/// The edges of the cheapest simple path, by branch and bound. There must be one.
std::vector<size_t> cheapest_simple_path(const ShortestPath::Network& network, size_t from,
                                         size_t to, std::span<const double> costs);

}  // namespace pllf
