#pragma once

#include "pllf/decision_losses.hpp"

/// The regret itself as a loss. Its true gradient is 0 almost everywhere, so each of these makes
/// the solver a layer that has a useful one.
namespace pllf {

/// The expected regret of deciding on perturbed costs (Berthet and others, 2020). Its gradient
/// weighs each draw's noise by that draw's regret, less the mean of the other draws'.
class PerturbedRegret final : public SolverObjective {
 public:
  PerturbedRegret(const Hindsight& hindsight, Perturbation noise,
                  const SolverOptions& options = {});
  PerturbedRegret(Hindsight&&, Perturbation, const SolverOptions& = {}) = delete;

 private:
  double loss(const Case& one, std::span<double> gradient) const override;

  Perturbation noise_;
};

/// The regret, with a finite difference along the true costs as its gradient:
/// (w*(p + ahead c) - w*(p - behind c)) / (ahead + behind).
///
/// A step ahead is the black-box method of Vlastelica and others (2020), and one behind is Huang
/// and Gupta's perturbation gradient (2024). With noise it is Niepert and others' implicit MLE
/// (2021).
class InterpolatedRegret final : public SolverObjective {
 public:
  struct Steps {
    double ahead = 0, behind = 0;
    double sigma = 0;  ///< Times sum-of-gamma noise, in the labels' units.
    int draws = 1;
    /// Multiplies the steps by |p| / |c| over the request, and by a factor that rises while the
    /// gradient has zeros (Minervini and others, 2023).
    bool adaptive = false;
  };
  InterpolatedRegret(const Hindsight& hindsight, Steps steps, const SolverOptions& options = {});
  InterpolatedRegret(Hindsight&&, Steps, const SolverOptions& = {}) = delete;

 private:
  double sum(const Request& request) const override;
  double loss(const Case& one, std::span<double> gradient) const override {
    return stretched(one, 1, gradient);
  }
  double stretched(const Case& one, double stretch, std::span<double> gradient) const;

  Steps steps_;
};

/// The regret, with -c as its gradient: the negative identity of Sahoo and others (2023).
class IdentityRegret final : public SolverObjective {
 public:
  explicit IdentityRegret(const Hindsight& hindsight, const SolverOptions& options = {})
      : SolverObjective(hindsight, options) {}
  explicit IdentityRegret(Hindsight&&, const SolverOptions& = {}) = delete;

 private:
  double loss(const Case& one, std::span<double> gradient) const override;
};

/// The regret of the mixture of decisions that minimises p . w + strength |w|^2 / 2.
class RegularisedRegret final : public SolverObjective {
 public:
  RegularisedRegret(const Hindsight& hindsight, double strength, const SolverOptions& options = {});
  RegularisedRegret(Hindsight&&, double, const SolverOptions& = {}) = delete;

 private:
  double loss(const Case& one, std::span<double> gradient) const override;

  double strength_;
};

}  // namespace pllf
