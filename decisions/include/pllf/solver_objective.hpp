#pragma once

#include <functional>

#include "pllf/loss_memory.hpp"
#include "pllf/objective.hpp"
#include "pllf/regret.hpp"

namespace pllf {

/// What every loss that calls a solver can add, and how it calls it.
struct SolverOptions {
  double report = 0;    ///< Adds this times the squared error |p - c|^2.
  double centring = 0;  ///< The share of the decision's mean error that is first taken from those.
  Solving solving = {};
};

/// An objective that solves the decision problem at each evaluation. In its subclasses c is a
/// decision's true costs, p its predicted ones, w*(c) a minimiser and z*(c) its cost.
///
/// A missing label is taken to equal its prediction, and gets no gradient. The dataset's `under`
/// multiplies a gradient that raises the prediction, and `over` one that lowers it.
class SolverObjective : public Objective {
 public:
  bool calls_solver() const final { return true; }
  bool sees_level() const final { return false; }
  /// Of the errors less what a decision's items share. It is at most that of predicting the means,
  /// since such a loss may let the predictions drift.
  std::vector<double> smoothing(std::span<const double> predictions,
                                const AllReduce& reduce = {}) const final;

 protected:
  /// Throws `Error` unless the problem's cost is linear. The hindsight must outlive this. With
  /// `remembers`, the loss may use `memory()`.
  SolverObjective(const Hindsight& hindsight, SolverOptions options, bool remembers = false);

  struct Case {
    size_t index;
    Instance instance;
    std::span<const double> truth, predicted, best;
    std::uint64_t seed;
    std::span<double> costs, rival;  ///< Scratch, the sizes of `truth` and `best`.
  };
  using CaseLoss = std::function<double(const Case&, std::span<double> gradient)>;

  /// One decision's loss. Adds its gradient in p to `gradient`.
  virtual double loss(const Case& one, std::span<double> gradient) const = 0;
  /// The weighted sum of `loss` over a request, which a subclass may prepare for.
  virtual double sum(const Request& request) const;
  /// The same for any function.
  double sum_of(const Request& request, const CaseLoss& each) const;

  /// Sets `one.rival` to a minimiser under `one.costs`.
  void solve(const Case& one) const;
  /// What `one.rival` costs beyond the best decision, under these costs.
  double regret(const Case& one, std::span<const double> costs) const;
  /// Solves, and returns the cost of the best decision less the rival's, both under `one.costs`.
  /// Adds `factor` times their difference to `gradient`.
  double excess(const Case& one, double factor, std::span<double> gradient) const;

  /// For a projection: sets its second argument to the items' part of a minimiser under its first.
  /// It throws `Error` for a problem that has costs beside the predicted ones.
  std::function<void(std::span<const double>, std::span<double>)> vertices(const Case& one) const;

  const Problem& problem() const { return solver_; }
  LossMemory& memory() const { return solver_.memory(); }

 private:
  double compute(const Request& request) const final;
  double add_report(const Case& one, std::span<const double> labels,
                    std::span<double> gradient) const;
  void fill_curvature(const Request& request, std::span<const double> gradient) const;

  const Hindsight* hindsight_;
  SolverOptions options_;
  PooledProblem solver_;
  std::vector<char> relaxable_;
};

}  // namespace pllf
