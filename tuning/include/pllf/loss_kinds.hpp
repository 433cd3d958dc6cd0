#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "pllf/loss.hpp"
#include "pllf/objective.hpp"
#include "pllf/problem.hpp"

/// The losses that a search can train under. Each has one row in `model/loss_kinds.cpp`.
namespace pllf {

enum class LossKind : unsigned char {
  squared,
  absolute,
  quantile,  ///< The problem's own under and over costs.
  pllf,      ///< A `SlopeShape` on each item's error, times those costs if there are any.
  centred,   ///< The square of each item's error less its decision's mean error.
  margin,    ///< A `SlopeShape` on the margins between rival decisions.
  spo_plus,
  spo_report,
  perturbed,
  given,  ///< The user's own breakpoints and slopes.
};

/// Twelve slopes from two numbers: exp(tilt) (r / s)^bend right of 0, and its mirror image with
/// exp(-tilt) left of it. Both at 0 is the absolute error; a bend of 1 follows the squared error.
struct SlopeShape {
  /// The loss for residuals of standard deviation `spread`.
  Loss loss(double spread) const;
  bool operator==(const SlopeShape&) const = default;

  double tilt = 0;
  double bend = 0;
};

class LossInputs;

/// All that the search, the recipes and the front ends know about a loss.
struct LossTraits {
  enum class Needs : unsigned char { nothing, miss_costs, linear_cost };

  LossKind kind;
  std::string_view name;
  Needs needs = Needs::nothing;
  bool tried = false;  ///< Whether a search tries it unasked, where the problem has what it needs.
  /// Whether its best prediction gives the best decision, however rare and large some outcomes are.
  bool consistent = false;
  bool on_decisions = false;  ///< Rather than item by item.
  bool calls_solver = false;  ///< At every step of training.
  bool has_shape = false;     ///< Whether the search tunes a `SlopeShape` for it.
  bool takes_sides = false;   ///< The dataset's `under` and `over`.
  bool has_breakpoints =
      false;  ///< On items. It then takes `scales`, and is saved for use elsewhere.
  /// Its piecewise losses, if it has any.
  std::vector<Loss> (*pieces)(const LossInputs&) = nullptr;
  /// One on decisions is of the labels as they are; the search adds any link.
  std::unique_ptr<Objective> (*make)(const LossInputs&);
};

std::span<const LossTraits> loss_kinds();
/// Those that a user can ask for by name.
std::vector<std::string> loss_names();
/// Null if there is none.
const LossTraits* find_loss(std::string_view name);

struct LossChoice {
  const LossTraits& traits() const;
  std::string_view name() const { return traits().name; }
  bool operator==(const LossChoice&) const = default;

  LossKind kind = LossKind::squared;
  SlopeShape shape = {};
  std::vector<Loss> given = {};  ///< One for all targets, or one for each.
};

/// Throws `Error` if the problem lacks what the loss needs.
void require_suitable(const LossChoice& loss, const Problem& problem, const Dataset& data);

/// The `wanted` losses or, if there are none, all that a search tries here. Throws `Error` for one
/// that does not suit the problem, or if none uses the data's per-row costs.
std::vector<LossChoice> suitable_losses(const Problem& problem, const Dataset& data,
                                        const std::vector<LossChoice>& wanted);

}  // namespace pllf
