#include "pllf/problems/tour.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "pllf/problem_kinds.hpp"
#include "solvers/cost_tiers.hpp"
#include "solvers/highs_solver.hpp"

namespace pllf {
namespace {

constexpr double kNoWay = Program::kUnlimited;

// Per node, the least node that the edges in use join it to.
std::vector<size_t> components(size_t nodes, std::span<const Graph::Edge> edges,
                               std::span<const double> use) {
  auto least = index_range(0, nodes);
  for (size_t k = 0; k < edges.size(); ++k) {
    if (use[k] < 1e-6) continue;
    const auto [kept, gone] = std::minmax({least[edges[k].from], least[edges[k].to]});
    std::ranges::replace(least, gone, kept);
  }
  return least;
}

}  // namespace

Tour::Tour(Graph graph) : edges_(std::move(graph.edges)) {
  std::set<std::pair<size_t, size_t>> ways;
  for (const auto& [from, to, item] : edges_) {
    require(from != to, "an edge of the graph leads from a node to itself, which no tour can take");
    nodes_ = std::max({nodes_, from + 1, to + 1});
    items_ = std::max(items_, item + 1);
    two_way_ = two_way_ && !ways.contains({to, from});
    ways.emplace(from, to);
  }
  require(nodes_ >= 3 && nodes_ <= kMostNodes, "the graph has ", nodes_,
          " nodes, but a tour takes from 3 to ", kMostNodes);
}

// Held and Karp's programme over the sets of nodes, of which the last is the start.
std::vector<size_t> Tour::by_subsets(std::span<const double> costs) const {
  const size_t others = nodes_ - 1;
  Matrix<double> into(nodes_, nodes_, std::vector(nodes_ * nodes_, kNoWay));
  Matrix<size_t> edge(nodes_, nodes_);
  for (size_t k = 0; k < edges_.size(); ++k) {
    const auto& [from, to, item] = edges_[k];
    for (const auto& [a, b] :
         {std::pair(from, to), two_way_ ? std::pair(to, from) : std::pair(from, to)}) {
      if (costs[item] >= into(b, a)) continue;
      into(b, a) = costs[item];
      edge(b, a) = k;
    }
  }
  // By the nodes that a path has visited, and its last one.
  Matrix<double> least(size_t{1} << others, others);
  const auto best_before = [&](size_t visited, size_t next) {
    std::pair best(visited == 0 ? into(next, others) : kNoWay, others);
    for (size_t rest = visited; rest != 0; rest &= rest - 1) {
      const size_t last = std::countr_zero(rest);
      const double through = least(visited, last) + into(next, last);
      if (through < best.first) best = {through, last};
    }
    return best;
  };
  for (size_t visited = 1; visited < least.rows(); ++visited) {
    for (size_t rest = visited; rest != 0; rest &= rest - 1) {
      const size_t last = std::countr_zero(rest);
      least(visited, last) = best_before(visited ^ (size_t{1} << last), last).first;
    }
  }
  std::vector<size_t> tour;
  for (size_t visited = least.rows() - 1, next = others; tour.size() < nodes_;) {
    const auto [cost, last] = best_before(visited, next);
    if (cost == kNoWay) return {};
    tour.push_back(edge(next, last));
    visited &= ~(size_t{1} << last);
    next = last;
  }
  return tour;
}

// Dantzig, Fulkerson and Johnson's program, which gains a row for each loop that an answer has. Its
// variables become whole only once the relaxation has none.
std::vector<size_t> Tour::by_cuts(std::span<const double> costs) const {
  const double degree = two_way_ ? 2 : 1;
  Program program{.name = "the tour",
                  .variables = std::vector(edges_.size(), Program::Variable{.upper = 1}),
                  .rows = std::vector(two_way_ ? nodes_ : 2 * nodes_,
                                      Program::Row{.lower = degree, .upper = degree})};
  double largest = 0;
  for (const double cost : costs) largest = std::max(largest, std::abs(cost));
  std::vector<double> scaled;
  for (size_t k = 0; k < edges_.size(); ++k) {
    program.rows[edges_[k].from].terms.push_back({k, 1});
    program.rows[edges_[k].to + (two_way_ ? 0 : nodes_)].terms.push_back({k, 1});
    scaled.push_back(largest > 0 ? costs[edges_[k].item] / largest : 0);
  }
  for (std::vector<double> use(edges_.size());;) {
    auto outcome = Outcome::unsure;
    HighsSolver(program).lend([&](const ProgramSolve& solve) { outcome = solve({}, scaled, use); });
    if (outcome != Outcome::optimal) return {};
    const auto part = components(nodes_, edges_, use);
    for (const size_t root : std::set(part.begin(), part.end())) {
      if (root == 0) continue;
      auto& loop = program.rows.emplace_back();
      loop.upper = static_cast<double>(std::ranges::count(part, root) - 1);
      for (size_t k = 0; k < edges_.size(); ++k) {
        if (part[edges_[k].from] == root && part[edges_[k].to] == root) {
          loop.terms.push_back({k, 1});
        }
      }
    }
    if (std::ranges::max(part) > 0) continue;
    auto tour = index_range(0, use.size());
    std::erase_if(tour, [&](size_t k) { return use[k] < 1 - 1e-6; });
    if (tour.size() == nodes_) return tour;
    for (auto& variable : program.variables) variable.whole = true;
  }
}

void Tour::minimise(const Instance& /*instance*/, std::span<const double> costs,
                    std::span<double> decision) const {
  minimise_in_tiers(costs, decision, [&](std::span<const double> eased, std::span<double> taken) {
    const auto tour = slow() ? by_cuts(eased) : by_subsets(eased);
    require(!tour.empty(), "the graph has no round trip that visits each node once");
    std::ranges::fill(taken, 0);
    for (const size_t k : tour) taken[edges_[k].item] += 1;
  });
}

void Tour::check(const Instance& instance) const {
  require(instance.items == items_, "the graph has ", items_, " named edges, but there are ",
          instance.items, " items");
}

std::vector<size_t> Tour::route(std::span<const double> decision) const {
  std::vector<size_t> items;
  std::vector<bool> visited(nodes_);
  // Items may be shared by edges, so a step can prove wrong and be taken back.
  // NOLINTNEXTLINE(misc-no-recursion)
  const auto go_on = [&](const auto& again, size_t node) -> bool {
    if (items.size() == nodes_) return node == 0;
    if (visited[node]) return false;
    visited[node] = true;
    for (const auto& [from, to, item] : edges_) {
      if (from != node && (to != node || !two_way_)) continue;
      if (static_cast<double>(std::ranges::count(items, item)) >= decision[item]) continue;
      items.push_back(item);
      if (again(again, from == node ? to : from)) return true;
      items.pop_back();
    }
    visited[node] = false;
    return false;
  };
  go_on(go_on, 0);
  return items;
}

template <>
ProblemKind describe_problem<Tour>() {
  return {.name = "tour",
          .python_name = "Tour",
          .help = "Takes the cheapest round trip through every node.",
          .options = {{"graph", ProblemOption::Type::graph, "the edges, as name,from,to"}},
          .make = [](ProblemArguments& given) -> std::unique_ptr<Problem> {
            return std::make_unique<Tour>(given.graph("graph"));
          },
          .action = "takes a round trip through the nodes of {graph}",
          .column = "tour",
          .words =
              [](const Problem& problem, const Instance&, auto decision, auto items) {
                std::vector<std::string> route;
                for (const size_t item : dynamic_cast<const Tour&>(problem).route(decision)) {
                  route.emplace_back(items[item]);
                }
                return route;
              }};
}

}  // namespace pllf
