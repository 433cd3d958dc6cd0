#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "pllf/problem.hpp"

/// The problems that need no file. See also `shortest_path.hpp` and `linear_program.hpp`.
namespace pllf {

/// Takes exactly k items, the cheapest. Among equals, the earlier item is taken.
class TopK : public Problem {
 public:
  struct Options {
    Setting k = 1;
    bool maximize = false;
  };
  explicit TopK(Options options) : options_(options) {}

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  void check(const Instance& instance) const override;
  double sign() const override { return options_.maximize ? -1 : 1; }
  Matrix<double> blind_directions(const Instance& instance) const override;

 private:
  Options options_;
};

/// Takes the cheapest item. A wide table's only column is instead the first option's cost less the
/// second's, and the decision is 1 for the first, which is taken when that is negative.
class Choice final : public TopK {
 public:
  struct Options {
    bool maximize;
  };
  Choice() : TopK({}) {}
  explicit Choice(Options options) : TopK({.maximize = options.maximize}) {}

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  Matrix<double> blind_directions(const Instance& instance) const override;
};

/// Takes the items of most value whose weights fit the capacity. Weights are any numbers from 0 up.
class Knapsack final : public Problem {
 public:
  struct Options {
    PerItem weights;
    Setting capacity;
  };
  explicit Knapsack(Options options) : options_(std::move(options)) {}

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  void check(const Instance& instance) const override;
  double sign() const override { return -1; }
  Matrix<double> blind_directions(const Instance& instance) const override;

 private:
  double capacity(const Instance& instance) const;

  Options options_;
};

/// Orders each item's predicted demand, or 0 if that is negative.
class Newsvendor final : public Problem {
 public:
  struct Options {
    PerItem underage;  ///< The cost of each unit of demand that is not met.
    PerItem overage;   ///< The cost of each unit left over.
  };
  explicit Newsvendor(Options options) : options_(std::move(options)) {}

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  double cost(const Instance& instance, std::span<const double> costs,
              std::span<const double> decision) const override;
  void check(const Instance& instance) const override;
  bool linear() const override { return false; }
  std::optional<MissCosts> miss_costs(const Instance& instance, size_t item) const override;

 private:
  Options options_;
};

/// Long-only weights of most return that sum to at most 1 and have a bounded standard deviation.
class Portfolio final : public Problem {
 public:
  struct Options {
    Matrix<double> covariance;
    Setting risk;  ///< The largest standard deviation.
  };
  /// Throws `Error` unless the covariance is symmetric and positive semidefinite.
  explicit Portfolio(Options options);

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  void check(const Instance& instance) const override;
  double sign() const override { return -1; }
  Matrix<double> blind_directions(const Instance& /*instance*/) const override { return {}; }

 private:
  Options options_;
};

/// A problem from your own solver. Its functions see the values as you predict them, whichever
/// the sense.
class CustomProblem final : public Problem {
 public:
  struct Options {
    /// The best decision for these values: one number per item.
    std::function<std::vector<double>(const Instance&, std::span<const double> values)> solve;
    bool maximize = false;
    /// What a decision costs, or gains if `maximize`, where that is not values . decision.
    std::function<double(const Instance&, std::span<const double> values,
                         std::span<const double> decision)>
        cost = {};
    /// Unless this is set, the functions are called one at a time.
    bool thread_safe = false;
  };
  explicit CustomProblem(Options options);

  void minimise(const Instance& instance, std::span<const double> costs,
                std::span<double> decision) const override;
  double cost(const Instance& instance, std::span<const double> costs,
              std::span<const double> decision) const override;
  double sign() const override { return options_.maximize ? -1 : 1; }
  bool linear() const override { return !options_.cost; }
  bool expensive() const override { return true; }

 private:
  std::vector<double> values(std::span<const double> costs) const;
  std::unique_lock<std::mutex> turn() const;

  Options options_;
  mutable std::mutex mutex_;
};

}  // namespace pllf
