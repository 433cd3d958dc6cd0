#pragma once

#include <functional>
#include <mutex>

#include "pllf/problem.hpp"

namespace pllf {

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
  bool slow() const override { return true; }

 private:
  std::vector<double> values(std::span<const double> costs) const;
  std::unique_lock<std::mutex> turn() const;

  Options options_;
  mutable std::mutex mutex_;
};

}  // namespace pllf
