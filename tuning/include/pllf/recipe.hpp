#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pllf/expansion.hpp"
#include "pllf/learner.hpp"
#include "pllf/loss.hpp"

namespace pllf {

enum class LossKind : unsigned char {
  squared,
  absolute,
  quantile,  ///< The problem's own under and over costs.
  pllf,      ///< A `SlopeShape` on each item's error, times those costs if there are any.
  margin,    ///< A `SlopeShape` on the margins between rival decisions.
  spo_plus,
  spo_report,
  perturbed,
  given,  ///< The user's own breakpoints and slopes.
};

/// The names that users write, in the order of the enumeration.
inline constexpr std::array<std::string_view, 9> kLossNames{"squared",    "absolute",  "quantile",
                                                            "pllf",       "margin",    "spo+",
                                                            "spo+report", "perturbed", "given"};

/// Twelve slopes from two numbers: exp(tilt) (r / s)^bend right of 0, and its mirror image with
/// exp(-tilt) left of it. Both at 0 is the absolute error; a bend of 1 follows the squared error.
struct SlopeShape {
  /// The loss for residuals of standard deviation `spread`.
  Loss loss(double spread) const;
  bool operator==(const SlopeShape&) const = default;

  double tilt = 0;
  double bend = 0;
};

struct LossChoice {
  /// Whether it is taken on decisions, which needs a linear cost, rather than item by item.
  bool on_decisions() const { return kind >= LossKind::margin && kind != LossKind::given; }
  bool calls_solver() const { return on_decisions() && kind != LossKind::margin; }
  bool has_shape() const { return kind == LossKind::pllf || kind == LossKind::margin; }
  /// Whether it takes the dataset's `under` and `over`, and whether it takes its `scales`.
  bool takes_sides() const { return kind != LossKind::squared && !on_decisions(); }
  bool takes_scales() const { return kind == LossKind::pllf || kind == LossKind::given; }
  std::string_view name() const { return kLossNames[static_cast<size_t>(kind)]; }
  bool operator==(const LossChoice&) const = default;

  LossKind kind = LossKind::squared;
  SlopeShape shape = {};
  std::vector<Loss> given = {};  ///< One for all targets, or one for each.
};

/// A ridge regression that gives a candidate its residuals' scale, its rivals and perhaps its
/// start.
struct Pilot {
  auto operator<=>(const Pilot&) const = default;

  bool log_link = false;  ///< Whether the pilot, and the model with it, predict logs.
  Basis basis = {};
  double penalty = 0;
};

/// One way to fit a model.
struct Candidate {
  static constexpr int kLastStage = -1;

  std::string describe() const;
  bool operator==(const Candidate&) const = default;

  std::shared_ptr<const Learner> learner;
  LossChoice loss = {};
  Basis basis = {};
  Pilot pilot = {};
  bool from_pilot = false;  ///< Whether the model adds to the pilot's predictions.
  int stage = kLastStage;   ///< The learner's checkpoint to stop at, counted from 0.
};

/// All that a search decided: enough to fit its result again on new rows.
struct Recipe {
  std::vector<Candidate> members;  ///< Their predictions are averaged.
  bool difference = false;         ///< Whether they predict the first target less the second.
  std::uint64_t seed = 0;
};

}  // namespace pllf
