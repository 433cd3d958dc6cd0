#pragma once

#include "search/judge.hpp"
#include "search/portfolio.hpp"

namespace pllf {

/// The search from one viewpoint.
struct Run {
  Judge judge;
  Footing footing;
  std::optional<Outcome> levels = {};
  Outcomes outcomes = {};
  Blend ours = {};
  Blend squared = {};  ///< The same choice among the squared-error candidates, if any finished.
  bool kept_levels = false;
};

/// Fills in the regrets. Each fold is predicted by the run that has not seen it.
void judge_runs(const PreparedFolds& folds, std::span<const Run> runs, TuneSummary& summary);

}  // namespace pllf
