// Paths on graphs with cycles, where a cost may be negative.

#include "solvers/flow.hpp"

#include <algorithm>
#include <limits>
#include <queue>
#include <utility>

namespace pllf {
namespace {

using Network = ShortestPath::Network;
constexpr double kFar = std::numeric_limits<double>::infinity();
constexpr size_t kNone = std::numeric_limits<size_t>::max();

class Dijkstra {
 public:
  explicit Dijkstra(size_t nodes) : distance(nodes, kFar), edge(nodes, kNone) {}

  void reach(size_t node, double length, size_t through) {
    if (length >= distance[node]) return;
    distance[node] = length;
    edge[node] = through;
    queue_.emplace(length, node);
  }

  /// The nearest node that is not yet settled, or kNone.
  size_t settle() {
    while (!queue_.empty()) {
      const auto [length, node] = queue_.top();
      queue_.pop();
      if (length == distance[node]) return node;
    }
    return kNone;
  }

  std::vector<double> distance;
  std::vector<size_t> edge;

 private:
  using Entry = std::pair<double, size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
};

// Depth-first search. A node's `bonus` is its most negative way out, which a path collects at most
// once. Without the bonuses no cost is negative, so distances to the end give a lower bound.
class PathSearch {
 public:
  PathSearch(const Network& network, size_t to, std::span<const double> costs)
      : network_(network), to_(to), costs_(costs), bonus_(network.nodes), visited_(network.nodes) {
    for (const auto& e : network.edges) {
      if (e.from != to) bonus_[e.from] = std::min(bonus_[e.from], costs[e.item]);
    }
  }

  std::vector<size_t> from(size_t start) {
    bound_ = towards_end([&](const auto& e) { return costs_[e.item] - bonus_[e.from]; }).distance;
    const auto plain = towards_end([&](const auto& e) { return std::max(costs_[e.item], 0.0); });
    for (size_t node = start; node != to_; node = network_.edges[best_.back()].to) {
      best_.push_back(plain.edge[node]);
      least_ += costs_[network_.edges[best_.back()].item];
    }
    double bonuses = 0;
    for (size_t node = 0; node < network_.nodes; ++node) {
      if (bound_[node] < kFar) bonuses += bonus_[node];
    }
    extend(start, 0, bonuses);
    return best_;
  }

 private:
  Dijkstra towards_end(auto length) const {
    Dijkstra search(network_.nodes);
    search.reach(to_, 0, kNone);
    for (size_t node = 0; (node = search.settle()) != kNone;) {
      for (const size_t k : network_.in[node]) {
        const auto& e = network_.edges[k];
        if (e.from != to_) search.reach(e.from, search.distance[node] + length(e), k);
      }
    }
    return search;
  }

  void extend(size_t node, double cost, double bonuses) {  // NOLINT(misc-no-recursion)
    if (node == to_ && cost < least_) {
      least_ = cost;
      best_ = path_;
    }
    if (node == to_ || cost + bonuses + bound_[node] >= least_) return;
    visited_[node] = 1;
    for (const size_t k : network_.out[node]) {
      const auto& e = network_.edges[k];
      if (visited_[e.to] != 0 || ++steps_ > ShortestPath::kSearchSteps) continue;
      path_.push_back(k);
      extend(e.to, cost + costs_[e.item], bonuses - bonus_[node]);
      path_.pop_back();
    }
    visited_[node] = 0;
  }

  const Network& network_;
  size_t to_;
  std::span<const double> costs_;
  std::vector<double> bonus_, bound_;
  std::vector<char> visited_;
  std::vector<size_t> path_, best_;
  double least_ = 0;
  size_t steps_ = 0;
};

}  // namespace

ShortestPath::Network::Network(const Graph& graph) : nodes(graph.node_names.size()) {
  for (const auto& e : graph.edges) {
    nodes = std::max({nodes, e.from + 1, e.to + 1});
    items = std::max(items, e.item + 1);
    if (e.from != e.to) edges.push_back(e);
  }
  const auto link = [&] {
    out.assign(nodes, {});
    in.assign(nodes, {});
    for (size_t k = 0; k < edges.size(); ++k) {
      out[edges[k].from].push_back(k);
      in[edges[k].to].push_back(k);
    }
  };
  link();

  // Kahn's ordering, which takes in every node only if there is no cycle.
  std::vector<size_t> waiting(nodes);
  std::vector<size_t> ready;
  std::vector<Graph::Edge> ordered;
  for (size_t node = 0; node < nodes; ++node) {
    waiting[node] = in[node].size();
    if (waiting[node] == 0) ready.push_back(node);
  }
  for (size_t i = 0; i < ready.size(); ++i) {
    for (const size_t k : in[ready[i]]) ordered.push_back(edges[k]);
    for (const size_t k : out[ready[i]]) {
      if (--waiting[edges[k].to] == 0) ready.push_back(edges[k].to);
    }
  }
  acyclic = ready.size() == nodes;
  if (acyclic) {
    edges = std::move(ordered);
    link();
  }
}

// Successive shortest paths. Every negative edge starts out used, so that no change has a negative
// cost; each pass then carries one unit from a node with too much to the nearest with too little.
bool cheapest_flow(const Network& network, size_t from, size_t to, std::span<const double> costs,
                   std::vector<char>& used) {
  const auto& edges = network.edges;
  const auto open = [&](size_t k) {
    return from != to && edges[k].to != from && edges[k].from != to;
  };
  std::vector<int> excess(network.nodes);
  ++excess[from];
  --excess[to];
  used.assign(edges.size(), 0);
  for (size_t k = 0; k < edges.size(); ++k) {
    if (!open(k) || costs[edges[k].item] >= 0) continue;
    used[k] = 1;
    --excess[edges[k].from];
    ++excess[edges[k].to];
  }

  std::vector<double> potential(network.nodes);
  while (std::ranges::max(excess) > 0) {
    Dijkstra search(network.nodes);
    for (size_t node = 0; node < network.nodes; ++node) {
      if (excess[node] > 0) search.reach(node, 0, kNone);
    }
    size_t node = search.settle();
    for (; node != kNone && excess[node] >= 0; node = search.settle()) {
      const auto step = [&](size_t next, double cost, size_t k) {
        const double reduced = std::max(cost + potential[node] - potential[next], 0.0);
        search.reach(next, search.distance[node] + reduced, k);
      };
      for (const size_t k : network.out[node]) {
        if (used[k] == 0 && open(k)) step(edges[k].to, costs[edges[k].item], k);
      }
      for (const size_t k : network.in[node]) {
        if (used[k] != 0) step(edges[k].from, -costs[edges[k].item], k);
      }
    }
    if (node == kNone) return false;

    for (size_t v = 0; v < network.nodes; ++v) {
      potential[v] += std::min(search.distance[v], search.distance[node]);
    }
    ++excess[node];
    for (size_t k = 0; (k = search.edge[node]) != kNone;) {
      node = used[k] != 0 ? edges[k].to : edges[k].from;
      used[k] = static_cast<char>(used[k] == 0);
    }
    --excess[node];
  }
  return true;
}

std::vector<size_t> cheapest_simple_path(const Network& network, size_t from, size_t to,
                                         std::span<const double> costs) {
  return PathSearch(network, to, costs).from(from);
}

}  // namespace pllf
