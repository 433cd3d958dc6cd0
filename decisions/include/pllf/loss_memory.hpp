#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "pllf/regret.hpp"

/// What a decision loss keeps from one step of training to the next.
namespace pllf {

/// The solutions found so far. Decisions share them if the same is known about each.
class SolutionPool {
 public:
  static constexpr size_t kMost = 4096;  ///< For one such instance.

  struct Solutions {
    size_t size() const { return known_costs.size(); }
    size_t width() const { return size() > 0 ? variables.size() / size() : 0; }
    std::vector<double> variables;    ///< One solution after another.
    std::vector<double> known_costs;  ///< Of each one's variables that are not items.
  };
  const Solutions& of(const Instance& instance) const;

  /// Safe to call from several threads. The solution counts from the next `commit` on, so that no
  /// result depends on the threads' order.
  void offer(const Problem& problem, const Instance& instance, std::span<const double> decision);
  void commit();

 private:
  using Key = std::vector<double>;
  struct Entry {
    Solutions solutions;
    std::set<std::vector<float>> seen;
  };
  static Key key_of(const Instance& instance);

  std::map<Key, Entry> entries_;
  std::mutex offering_;
  std::map<Key, std::map<std::vector<double>, double>> offered_;
};

struct LossMemory {
  std::mutex turn;  ///< Held by an evaluation that uses the rest.
  SolutionPool pool;
  /// Of the adaptive implicit MLE: the factor on its step, and the share of its gradient that is
  /// not 0.
  double pace = 1, density = 1;
};

/// How a decision loss calls its solver.
struct Solving {
  /// The share of its solves that do. The others take the best solution of the pool.
  double solved = 1;
  /// Give objectives on successive mini-batches the same one. By default each has its own.
  std::shared_ptr<LossMemory> memory = {};
};

/// A problem as a loss sees it, with the pool standing in for some of the solves.
class PooledProblem final : public Problem {
 public:
  /// Puts the best decisions into the pool if that stands in for the solver, or is `wanted` anyway.
  PooledProblem(const Hindsight& hindsight, Solving solving, bool wanted = false);

  /// Runs one evaluation of a loss. The pool keeps what that finds only if it is `learning`, so
  /// that a metric changes nothing.
  double evaluating(bool learning, const std::function<double()>& work) const;
  bool exact() const { return solving_.solved == 1; }
  LossMemory& memory() const { return *solving_.memory; }

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  void minimise_relaxed(const Instance& instance, std::span<const double> costs,
                        std::span<double> decision) const override;
  double cost(const Instance& instance, std::span<const double> costs,
              std::span<const double> decision) const override {
    return problem_->cost(instance, costs, decision);
  }
  double sign() const override { return problem_->sign(); }
  size_t extra_variables() const override { return problem_->extra_variables(); }
  bool expensive() const override { return problem_->expensive() || pooled_; }

 private:
  using Minimiser = decltype(&Problem::minimise);
  void solve(Minimiser minimiser, const Instance& instance, std::span<const double> costs,
             std::span<double> decision) const;

  const Problem* problem_;
  Solving solving_;
  bool pooled_;
  mutable bool learning_ = false;
};

}  // namespace pllf
