// Pisinger's expanding core (1997). With the items in order of value per weight, the greedy
// filling is nearly right, so changes to it are tried from its last item outwards. Only fillings
// that no lighter one beats, and whose fractional bound is above the best so far, are kept.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "pllf/problem_kinds.hpp"
#include "pllf/problems/knapsack.hpp"
#include "solvers/cost_tiers.hpp"

namespace pllf {
namespace {

struct Item {
  double ratio, value, weight;
  size_t index;
};

class CoreSearch {
 public:
  std::vector<Item> items;  // Each has a positive value and weight.

  void solve(double capacity, std::span<double> decision) {
    std::ranges::sort(items, [](const Item& a, const Item& b) {
      return a.ratio > b.ratio || (a.ratio == b.ratio && a.index < b.index);
    });
    capacity_ = capacity;
    best_ = {};
    for (next_ = 0; next_ < items.size() && best_.weight + items[next_].weight <= capacity;
         ++next_) {
      best_.weight += items[next_].weight;
      decision[items[next_].index] = 1;
    }
    kept_ = next_;
    // On the scale of the items in doubt, which one of great value that surely fits is not among.
    noise_ = next_ < items.size() ? 1e-11 * items[next_].ratio * capacity : 0;
    fillings_.assign(1, best_);
    changes_.resize(1);
    while (!fillings_.empty() && (next_ < items.size() || kept_ > 0)) {
      if (next_ < items.size()) try_changing(items[next_++], 1);
      if (kept_ > 0) try_changing(items[--kept_], -1);
    }
    for (auto change = best_.last_change; change != 0; change = changes_[change].before) {
      decision[changes_[change].item] = 1 - decision[changes_[change].item];
    }
  }

 private:
  struct Filling {
    double weight = 0;
    double value = 0;  // Less that of the greedy filling.
    size_t last_change = 0;
  };
  struct Change {
    std::uint32_t item, before;
  };
  static constexpr size_t kMostChanges = 20'000'000;

  bool promising(const Filling& filling) const {
    const double room = capacity_ - filling.weight;
    if (room < 0 && kept_ == 0) return false;
    const double ratio = room < 0               ? items[kept_ - 1].ratio
                         : next_ < items.size() ? items[next_].ratio
                                                : 0;
    return filling.value + room * ratio > best_.value + noise_;
  }

  // Merges the fillings with their copies that add (+1) or drop (-1) the item, by weight.
  void try_changing(const Item& item, double direction) {
    merged_.clear();
    double most = -std::numeric_limits<double>::infinity();
    for (size_t same = 0, other = 0; same < fillings_.size() || other < fillings_.size();) {
      const bool changed =
          same == fillings_.size() ||
          (other < fillings_.size() &&
           fillings_[other].weight + direction * item.weight < fillings_[same].weight);
      Filling filling = fillings_[changed ? other++ : same++];
      if (changed) {
        filling.weight += direction * item.weight;
        filling.value += direction * item.value;
      }
      if (filling.value <= most) continue;
      most = filling.value;
      const bool record = filling.weight <= capacity_ && filling.value > best_.value;
      if (!record && !promising(filling)) continue;
      if (changed) {
        changes_.push_back({static_cast<std::uint32_t>(item.index),
                            static_cast<std::uint32_t>(filling.last_change)});
        filling.last_change = changes_.size() - 1;
      }
      if (record) best_ = filling;
      if (!merged_.empty() && merged_.back().weight == filling.weight) merged_.pop_back();
      if (promising(filling)) merged_.push_back(filling);
    }
    fillings_.swap(merged_);
    require(changes_.size() < kMostChanges, "the knapsack has over ", kMostChanges,
            " near-best fillings; round the weights to fewer digits");
  }

  double capacity_ = 0, noise_ = 0;
  size_t kept_ = 0;  // Items before this are in every filling.
  size_t next_ = 0;  // Items from this on are in none.
  Filling best_;
  std::vector<Filling> fillings_, merged_;
  std::vector<Change> changes_;
};

}  // namespace

// With room for rounding, so that weights of 0.1 and 0.2 fit in 0.3.
double Knapsack::capacity(const Instance& instance) const {
  return options_.capacity(instance) * (1 + 1e-12);
}

void Knapsack::minimise(const Instance& instance, std::span<const double> costs,
                        std::span<double> decision) const {
  const double room = capacity(instance);
  minimise_in_tiers(costs, decision, [&](std::span<const double> eased, std::span<double> taken) {
    thread_local CoreSearch search;
    search.items.clear();
    for (size_t i = 0; i < eased.size(); ++i) {
      const double weight = options_.weights(instance, i);
      taken[i] = eased[i] < 0 && weight == 0 ? 1 : 0;
      if (eased[i] < 0 && weight > 0 && weight <= room) {
        search.items.push_back({-eased[i] / weight, -eased[i], weight, i});
      }
    }
    search.solve(room, taken);
  });
}

void Knapsack::check(const Instance& instance) const {
  const double room = options_.capacity(instance);
  require(room >= 0 && std::isfinite(room), "the capacity must be 0 or more, but it is ", room);
  for (size_t i = 0; i < instance.items; ++i) {
    const double weight = options_.weights(instance, i);
    require(weight >= 0 && std::isfinite(weight), "a weight must be 0 or more, but one is ",
            weight);
  }
}

Matrix<double> Knapsack::blind_directions(const Instance& instance) const {
  std::vector<size_t> heavy;
  for (size_t i = 0; i < instance.items; ++i) {
    if (options_.weights(instance, i) > capacity(instance)) heavy.push_back(i);
  }
  Matrix<double> directions(heavy.size(), instance.items);
  for (size_t k = 0; k < heavy.size(); ++k) directions(k, heavy[k]) = 1;
  return directions;
}

template <>
ProblemKind describe_problem<Knapsack>() {
  using enum ProblemOption::Type;
  return {.name = "knapsack",
          .python_name = "Knapsack",
          .help = "Takes the items of most value whose weights fit the capacity.",
          .options = {{"weights", per_item, "the items' weights"},
                      {"capacity", number, "the most weight"}},
          .make = [](ProblemArguments& given) -> std::unique_ptr<Problem> {
            return std::make_unique<Knapsack>(
                Knapsack::Options{given.per_item("weights"), given.number("capacity")});
          },
          .action = "takes the items of most value that fit",
          .terms = "The capacity is {capacity}; an item weighs {weights}",
          .column = "items",
          .words = items_taken};
}

}  // namespace pllf
