#pragma once

#include <cmath>
#include <numbers>

#include "pllf/loss_kinds.hpp"
#include "pllf/solver_objective.hpp"

namespace pllf {

/// What a loss can be made of: in a search, or on a user's own data.
class LossInputs {
 public:
  explicit LossInputs(const LossChoice& choice) : choice_(&choice) {}
  virtual ~LossInputs() = default;

  const LossChoice& choice() const { return *choice_; }
  /// Its given piecewise losses, or else its own.
  std::vector<Loss> pieces() const;
  double setting(const std::string& name, double usual) const;
  int count(const std::string& name, int usual) const;
  SolverOptions solver_options(double usual_report = 0) const;

  /// The training rows as they are.
  virtual const Dataset& data() const = 0;
  /// On the scale of the model's link.
  virtual const Dataset& labels() const { return data(); }
  /// The same with the problem's under and over costs, if it has any.
  virtual const Dataset& costed_labels() const = 0;
  /// The same, moved so that their mean is right for the problem: by a safety stock, or a log's
  /// bias.
  virtual const Dataset& shifted_labels() const { return labels(); }

  /// Per target, of the residuals that a model is expected to leave.
  virtual std::vector<double> spreads() const = 0;
  virtual double margin_spread() const { return deviation(); }
  /// Of the labels themselves, so that a loss's constants can be free of their units.
  double deviation() const;

  virtual const Hindsight& hindsight() const = 0;
  /// What holds unless the loss's settings say otherwise.
  virtual Solving solving() const = 0;
  virtual std::unique_ptr<Objective> on_margins(const Loss& loss) const;

 private:
  const LossChoice* choice_;
};

/// The share of a loss's solves that a search lets a problem's solver make.
inline double share_to_solve(const Problem& problem) { return problem.slow() ? 0.1 : 1; }

/// Why the loss would ignore some of the data's per-row costs, or null.
const char* unused_costs(const LossChoice& loss, const Dataset& data);

/// Whether the regret is a two-slope loss of each item's residual.
bool has_miss_costs(const Problem& problem, const Dataset& data);
/// With those two slopes multiplied into `under` and `over`.
Dataset with_miss_costs(Dataset data, const Problem& problem);

inline constexpr double kTiny = 1e-30;  ///< The spread of labels that are fitted exactly.

/// Per target, the standard deviation that normal errors of these sizes would have.
std::vector<double> robust_spreads(const Dataset& data, auto residual) {
  return data.means(
      [&](size_t i) { return kTiny + std::sqrt(std::numbers::pi / 2) * std::abs(residual(i)); });
}

}  // namespace pllf
