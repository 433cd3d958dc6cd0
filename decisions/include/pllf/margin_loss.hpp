#pragma once

#include <cstdint>
#include <vector>

#include "pllf/loss.hpp"
#include "pllf/loss_memory.hpp"
#include "pllf/objective.hpp"
#include "pllf/problem.hpp"

namespace pllf {

/// For each decision, the differences d between solutions that could plausibly be its best.
///
/// They solve the problem at a pilot model's prediction plus other decisions' residuals, so they
/// do not depend on the decision's own noise. The first entry of each d is positive, since unequal
/// slopes would otherwise cancel out.
class Rivals {
 public:
  struct Options {
    int draws = 8;
    double reach = 1.5;  ///< Multiplies the residuals.
    std::uint64_t seed = 0;
  };
  Rivals(const Problem& problem, const Dataset& data, const Matrix<double>& pilot, Options options);

  struct Entry {
    std::uint32_t item;
    float value;
  };
  struct Direction {
    std::uint32_t first, count;  ///< Its entries.
    float weight;                ///< How often it was drawn.
    float length;                ///< The sum of its entries' sizes.
  };
  struct OfDecision {
    std::span<const Direction> directions;
    const Entry* entries;
    std::span<const Entry> of(const Direction& d) const { return {entries + d.first, d.count}; }
  };

  OfDecision operator[](size_t decision) const {
    const auto [direction, entry] = starts_[decision];
    return {{directions_.data() + direction, starts_[decision + 1].first - direction},
            entries_.data() + entry};
  }
  size_t size() const { return starts_.size() - 1; }
  double sign() const { return sign_; }
  /// The root mean square of the pilot's errors in the margins: the scale for breakpoints.
  double spread() const { return spread_; }
  /// The same over the root mean square of its errors in the items.
  double relative_spread() const { return relative_spread_; }

 private:
  std::vector<Direction> directions_;
  std::vector<Entry> entries_;
  std::vector<std::pair<size_t, size_t>> starts_{{0, 0}};  // Per decision, in those two.
  double sign_;
  double spread_ = 1, relative_spread_ = 1;
};

/// A piecewise linear loss of the errors in the cost margins between rival decisions,
/// sum_j L(d_j . (c - p)), plus `item_weight` times the loss of the items' own errors. It calls no
/// solver. The rivals must outlive it. It takes `under` and `over` as a `SolverObjective` does.
class MarginLoss final : public Objective {
 public:
  MarginLoss(const Dataset& data, const Rivals& rivals, Loss loss, double item_weight = 0.03);
  MarginLoss(const Dataset&, Rivals&&, Loss, double = 0) = delete;

  bool sees_level() const override { return false; }

 private:
  double compute(const Request& request) const override;

  double compute_part(const Request& request) const;

  const Rivals* rivals_;
  Loss loss_;
  double item_weight_;
};

/// The margin loss with no pilot: each evaluation draws rivals around the predictions that it is
/// given. The hindsight must outlive it.
class LiveMarginLoss final : public Objective {
 public:
  LiveMarginLoss(const Hindsight& hindsight, Loss loss, int draws = 4, Solving solving = {});
  LiveMarginLoss(Hindsight&&, Loss, int = 0, Solving = {}) = delete;

  bool sees_level() const override { return false; }
  bool calls_solver() const override { return true; }

 private:
  double compute(const Request& request) const override;

  PooledProblem solver_;
  Loss loss_;
  int draws_;
};

}  // namespace pllf
