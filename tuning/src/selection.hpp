#pragma once

#include <optional>

#include "trials.hpp"

namespace pllf {

/// A trial at one of its stages.
struct Pick {
  Candidate candidate() const;
  const std::vector<double>& regrets() const { return trial->stages[stage].regrets; }

  const Trial* trial;
  size_t stage;
  double regret;
};

using TrialList = std::vector<const Trial*>;

/// Chooses among trials by their regret on all folds, or on all but one so as to be judged on it.
class Selector {
 public:
  explicit Selector(const Trials& trials, std::optional<size_t> without_fold = {});

  Pick best_stage(const Trial& trial) const;
  /// Up to `count` trials, each at its best stage, the best first.
  std::vector<Pick> best(const TrialList& list, size_t count) const;

 private:
  std::vector<double> weights_;
};

/// The series of regrets when each fold is predicted by the average of the `count` best of the
/// list, chosen on the other folds. Its mean estimates the regret of choosing so.
std::vector<double> cross_selected(const Trials& trials, const TrialList& list, size_t count);

}  // namespace pllf
