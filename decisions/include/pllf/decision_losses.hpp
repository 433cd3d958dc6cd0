#pragma once

#include "pllf/objective.hpp"
#include "pllf/regret.hpp"

/// Objectives that solve the decision problem at each evaluation. Below, c is a decision's true
/// costs, p its predicted ones, w*(c) a minimiser and z*(c) its cost.
namespace pllf {

/// A missing label is taken to equal its prediction, and gets no gradient.
class SolverObjective : public Objective {
 public:
  bool calls_solver() const final { return true; }
  bool sees_level() const final { return false; }

 protected:
  /// Throws `Error` unless the problem's cost is linear. The hindsight must outlive this.
  SolverObjective(const Hindsight& hindsight, double report);

  struct Case {
    size_t index;
    Instance instance;
    std::span<const double> truth, predicted, best;
    std::uint64_t seed;
    std::span<double> costs, rival;  ///< Scratch, the sizes of `truth` and `best`.
  };
  /// One decision's loss. Adds its gradient in p to `gradient`.
  virtual double loss(const Case& one, std::span<double> gradient) const = 0;
  /// The cost of the best decision less that of a minimiser, both under `one.costs`. Adds
  /// `factor` times their difference to `gradient`.
  double excess(const Case& one, double factor, std::span<double> gradient) const;

 private:
  double compute(const Request& request) const final;
  void fill_curvature(const Request& request, std::span<const double> gradient) const;

  const Hindsight* hindsight_;
  double report_;
  std::vector<char> relaxable_;
};

/// Elmachtoub and Grigas's SPO+: (2p - c) . w*(c) - z*(2p - c), a convex bound on the regret.
class SpoPlus final : public SolverObjective {
 public:
  /// Adds `report` times the squared error |p - c|^2.
  explicit SpoPlus(const Hindsight& hindsight, double report = 0)
      : SolverObjective(hindsight, report) {}
  explicit SpoPlus(Hindsight&&, double = 0) = delete;

 private:
  double loss(const Case& one, std::span<double> gradient) const override;
};

/// The perturbed Fenchel-Young loss, whose gradient is E[w*(c) - w*(p + sigma Z)] / sigma. The
/// draws of the normal Z depend only on the request's seed and the decision.
class PerturbedLoss final : public SolverObjective {
 public:
  struct Options {
    double sigma;  ///< In the labels' units.
    int draws = 3;
  };
  PerturbedLoss(const Hindsight& hindsight, Options options);
  PerturbedLoss(Hindsight&&, Options) = delete;

 private:
  double loss(const Case& one, std::span<double> gradient) const override;

  Options options_;
};

}  // namespace pllf
