#pragma once

#include "pllf/solver_objective.hpp"

/// Losses that draw the predicted costs towards those under which the true best decision wins. See
/// also `regret_losses.hpp`, `ranking_loss.hpp` and `margin_loss.hpp`.
namespace pllf {

/// Elmachtoub and Grigas's SPO+: (2p - c) . w*(c) - z*(2p - c), a convex bound on the regret.
class SpoPlus final : public SolverObjective {
 public:
  /// Adds `report` times the squared error |p - c|^2.
  explicit SpoPlus(const Hindsight& hindsight, double report = 0)
      : SolverObjective(hindsight, {.report = report}) {}
  SpoPlus(const Hindsight& hindsight, const SolverOptions& options)
      : SolverObjective(hindsight, options) {}
  explicit SpoPlus(Hindsight&&, double = 0) = delete;
  SpoPlus(Hindsight&&, const SolverOptions&) = delete;

 private:
  double loss(const Case& one, std::span<double> gradient) const override;
};

/// Normal noise Z on the predicted costs. Its draws depend only on the request's seed and the
/// decision.
struct Perturbation {
  double sigma;  ///< In the labels' units, unless it multiplies.
  int draws = 3;
  /// Gives p exp(sigma Z - sigma^2 / 2), which keeps the costs' signs, in place of p + sigma Z.
  bool multiplies = false;
};

/// The perturbed Fenchel-Young loss of Berthet and others (2020), whose gradient is
/// E[w*(c) - w*(p + sigma Z)] / sigma; or, if the noise multiplies, that of Dalle and others
/// (2022).
class PerturbedLoss final : public SolverObjective {
 public:
  using Options = Perturbation;
  PerturbedLoss(const Hindsight& hindsight, Options noise, const SolverOptions& options = {});
  PerturbedLoss(Hindsight&&, Options, const SolverOptions& = {}) = delete;

 private:
  double loss(const Case& one, std::span<double> gradient) const override;

  Options noise_;
};

/// The Fenchel-Young loss of the regularised problem, min p . w + strength |w|^2 / 2 over the
/// mixtures of decisions. Its gradient is w*(c) less that minimiser.
class RegularisedLoss final : public SolverObjective {
 public:
  RegularisedLoss(const Hindsight& hindsight, double strength, const SolverOptions& options = {});
  RegularisedLoss(Hindsight&&, double, const SolverOptions& = {}) = delete;

 private:
  double loss(const Case& one, std::span<double> gradient) const override;

  double strength_;
};

/// Tang and Khalil's CaVE (2024): 1 less the cosine between p and its projection on the cone of the
/// costs under which w*(c) is best.
class ConeLoss final : public SolverObjective {
 public:
  explicit ConeLoss(const Hindsight& hindsight, const SolverOptions& options = {})
      : SolverObjective(hindsight, options) {}
  explicit ConeLoss(Hindsight&&, const SolverOptions& = {}) = delete;

 private:
  double loss(const Case& one, std::span<double> gradient) const override;
};

}  // namespace pllf
