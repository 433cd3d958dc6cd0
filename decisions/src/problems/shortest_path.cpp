#include "pllf/shortest_path.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "pllf/problem_kinds.hpp"
#include "solvers/cost_tiers.hpp"
#include "solvers/flow.hpp"

namespace pllf {
namespace {

using Network = ShortestPath::Network;

// One pass over the edges of an acyclic graph. Returns false if there is no path.
bool sweep(const Network& network, size_t from, size_t to, std::span<const double> costs,
           std::span<double> decision) {
  struct Label {
    double distance;
    size_t edge;
  };
  thread_local std::vector<Label> storage;
  storage.assign(network.nodes, {std::numeric_limits<double>::infinity(), 0});
  const std::span labels(storage);
  labels[from].distance = 0;
  for (size_t k = 0; k < network.edges.size(); ++k) {
    const auto& e = network.edges[k];
    const double through = labels[e.from].distance + costs[e.item];
    Label& head = labels[e.to];
    // Without a branch, since which way is shorter cannot be predicted.
    head.edge += static_cast<size_t>(through < head.distance) * (k - head.edge);
    head.distance = std::min(head.distance, through);
  }
  if (std::isinf(labels[to].distance)) return false;
  for (size_t node = to; node != from; node = network.edges[labels[node].edge].from) {
    decision[network.edges[labels[node].edge].item] += 1;
  }
  return true;
}

// Follows the edges that `taken` accepts, never to a node twice. Empty if that misses the end.
std::vector<size_t> follow(const Network& network, size_t from, size_t to, auto taken) {
  std::vector<size_t> path;
  std::vector<char> visited(network.nodes);
  for (size_t node = from; node != to;) {
    visited[node] = 1;
    const auto next = std::ranges::find_if(
        network.out[node], [&](size_t k) { return taken(k) && visited[network.edges[k].to] == 0; });
    if (next != network.out[node].end()) {
      path.push_back(*next);
      node = network.edges[*next].to;
    } else if (path.empty()) {
      break;
    } else {
      node = network.edges[path.back()].from;
      path.pop_back();
    }
  }
  return path;
}

[[noreturn]] void fail_unreachable(const Graph& graph, size_t from, size_t to) {
  const auto name = [&](size_t node) {
    return node < graph.node_names.size() ? graph.node_names[node] : concat(node);
  };
  fail("the destination \"", name(to), "\" cannot be reached from \"", name(from), '"');
}

}  // namespace

ShortestPath::ShortestPath(Options options)
    : options_(std::move(options)), network_(std::make_shared<Network>(options_.graph)) {}

std::pair<size_t, size_t> ShortestPath::ends(const Instance& instance) const {
  const auto node = [&](const Setting& setting) {
    const double number = setting(instance);
    require(number >= 0 && number < static_cast<double>(network_->nodes) &&
                number == static_cast<double>(static_cast<size_t>(number)),
            "the graph has no node ", number);
    return static_cast<size_t>(number);
  };
  return {node(options_.from), node(options_.to)};
}

bool ShortestPath::has_relaxation() const { return !network_->acyclic; }

void ShortestPath::minimise_relaxed(const Instance& instance, std::span<const double> costs,
                                    std::span<double> decision) const {
  const auto trip = ends(instance);
  minimise_in_tiers(costs, decision, [&](std::span<const double> eased, std::span<double> flow) {
    const auto [from, to] = trip;
    std::ranges::fill(flow, 0);
    std::vector<char> used;
    const bool found = network_->acyclic ? sweep(*network_, from, to, eased, flow)
                                         : cheapest_flow(*network_, from, to, eased, used);
    if (!found) fail_unreachable(options_.graph, from, to);
    for (size_t k = 0; k < used.size(); ++k) flow[network_->edges[k].item] += used[k];
  });
}

void ShortestPath::minimise(const Instance& instance, std::span<const double> costs,
                            std::span<double> decision) const {
  if (network_->acyclic) {
    minimise_relaxed(instance, costs, decision);
    return;
  }
  const auto trip = ends(instance);
  minimise_in_tiers(costs, decision, [&](std::span<const double> eased, std::span<double> taken) {
    const auto [from, to] = trip;
    std::vector<char> used;
    if (!cheapest_flow(*network_, from, to, eased, used)) {
      fail_unreachable(options_.graph, from, to);
    }
    auto path = follow(*network_, from, to, [&](size_t k) { return used[k] != 0; });
    if (std::cmp_less(path.size(), std::ranges::count(used, 1))) {
      path = cheapest_simple_path(*network_, from, to, eased);
    }
    std::ranges::fill(taken, 0);
    for (const size_t k : path) taken[network_->edges[k].item] += 1;
  });
}

void ShortestPath::check(const Instance& instance) const {
  require(instance.items == network_->items, "the graph has ", network_->items,
          " named edges, but there are ", instance.items, " items");
  const auto [from, to] = ends(instance);
  require(from != to || !options_.from.constant() || !options_.to.constant(),
          "the origin is the destination, which leaves nothing to decide");
  if (from != to && follow(*network_, from, to, [](size_t) { return true; }).empty()) {
    fail_unreachable(options_.graph, from, to);
  }
}

std::vector<size_t> ShortestPath::route(const Instance& instance,
                                        std::span<const double> decision) const {
  const auto [from, to] = ends(instance);
  auto path =
      follow(*network_, from, to, [&](size_t k) { return decision[network_->edges[k].item] > 0; });
  for (size_t& k : path) k = network_->edges[k].item;
  return path;
}

template <>
ProblemKind describe_problem<ShortestPath>() {
  using enum ProblemOption::Type;
  return {.name = "shortest-path",
          .python_name = "ShortestPath",
          .help = "Takes the cheapest path.",
          .options = {{"graph", graph, "the edges, as name,from,to"},
                      {"from", node, "the origin", "origin"},
                      {"to", node, "the destination", "destination"}},
          .make = [](ProblemArguments& given) -> std::unique_ptr<Problem> {
            const Graph edges = given.graph("graph");
            return std::make_unique<ShortestPath>(
                ShortestPath::Options{edges, given.node("from", edges), given.node("to", edges)});
          },
          .action = "takes a path of {graph} from {from} to {to}",
          .column = "path",
          .words =
              [](const Problem& problem, const Instance& instance, auto decision, auto items) {
                std::vector<std::string> route;
                for (const size_t item :
                     dynamic_cast<const ShortestPath&>(problem).route(instance, decision)) {
                  route.emplace_back(items[item]);
                }
                return route;
              }};
}

}  // namespace pllf
