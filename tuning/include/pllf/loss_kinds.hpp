#pragma once

#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "pllf/loss.hpp"
#include "pllf/loss_memory.hpp"
#include "pllf/objective.hpp"
#include "pllf/problem.hpp"

/// The losses that a search can train under. Each has one row in `model/loss_kinds.cpp`.
namespace pllf {

enum class LossKind : unsigned char {
  squared,
  absolute,
  quantile,  ///< The problem's own under and over costs.
  pllf,      ///< A `SlopeShape` on each item's error, times those costs if there are any.
  centred,   ///< The square, or a given loss, of each item's error less its decision's mean error.
  margin,    ///< A `SlopeShape` on the margins between rival decisions.
  spo_plus,
  spo_report,
  perturbed,
  given,  ///< The user's own breakpoints and slopes.
  // The rest of the field's. docs/decision-losses.md defines them.
  perturbed_mul,
  regularised,
  cave,
  perturbed_regret,
  perturbed_regret_mul,
  blackbox,
  perturbation_gradient,
  imle,
  adaptive_imle,
  negative_identity,
  regularised_regret,
  nce,
  contrastive_map,
  pointwise,
  pairwise,
  listwise,
};

/// Twelve slopes from two numbers: exp(tilt) (r / s)^bend right of 0, and its mirror image with
/// exp(-tilt) left of it. Both at 0 is the absolute error; a bend of 1 follows the squared error.
struct SlopeShape {
  /// The loss for residuals of standard deviation `spread`. With a `knee` it follows the squared
  /// error out to that many spreads, where its breakpoints are centred, and bends only beyond.
  Loss loss(double spread, double knee = 0) const;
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
  bool random = false;        ///< Whether it uses a request's seed.
  bool takes_pieces = false;  ///< Whether `LossChoice::given` may replace its own loss of an error.
  bool has_shape = false;     ///< Whether the search tunes a `SlopeShape` for it.
  bool takes_sides = false;   ///< The dataset's `under` and `over`.
  bool has_breakpoints =
      false;  ///< On items. It then takes `scales`, and is saved for use elsewhere.
  std::string_view settings = {};  ///< The names of its own, with spaces between.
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

/// A loss, apart from any data.
struct LossChoice {
  /// Throws `Error` for an unknown name or setting, or for pieces that the loss has no place for.
  static LossChoice named(std::string_view name, std::map<std::string, double> settings = {},
                          std::vector<Loss> given = {});

  const LossTraits& traits() const;
  std::string_view name() const { return traits().name; }
  /// Whether a search is to find its `shape`.
  bool open_shape() const { return traits().has_shape && given.empty(); }
  /// Its name with its settings.
  std::string describe() const;
  bool operator==(const LossChoice&) const = default;

  LossKind kind = LossKind::squared;
  SlopeShape shape = {};
  std::vector<Loss> given = {};                 ///< One for all targets, or one for each.
  std::map<std::string, double> settings = {};  ///< Those left out follow the labels' spread.
};

/// The loss on this data, for any learner or plugin. The problem and the data must outlive it.
/// Throws `Error` if the loss does not suit them. Objectives on successive mini-batches share their
/// pool of solutions if they are given one `memory`.
std::shared_ptr<const Objective> make_objective(const LossChoice& loss, const Problem& problem,
                                                const Dataset& data,
                                                std::shared_ptr<LossMemory> memory = {});

/// Throws `Error` if the problem lacks what the loss needs.
void require_suitable(const LossChoice& loss, const Problem& problem, const Dataset& data);

/// The `wanted` losses or, if there are none, all that a search tries here. Throws `Error` for one
/// that does not suit the problem, or if none uses the data's per-row costs.
std::vector<LossChoice> suitable_losses(const Problem& problem, const Dataset& data,
                                        const std::vector<LossChoice>& wanted);

}  // namespace pllf
