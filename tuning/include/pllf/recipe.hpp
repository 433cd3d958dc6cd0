#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pllf/derived_features.hpp"
#include "pllf/learner.hpp"
#include "pllf/loss_kinds.hpp"

namespace pllf {

/// A quick model that gives a candidate its residuals' scale, its rivals and perhaps its
/// start.
struct Pilot {
  auto operator<=>(const Pilot&) const = default;

  bool log_link = false;  ///< Whether the pilot, and the model with it, predict logs.
  DerivedKinds basis = {};
  std::optional<double> penalty = {};  ///< Or one that its training rows choose.
};

/// One way to fit a model.
struct Candidate {
  static constexpr int kLastStage = -1;

  std::string describe() const;
  /// Whether its loss is, and no link bends that.
  bool consistent() const {
    return loss.traits().consistent && loss.given.empty() && !pilot.log_link;
  }
  bool operator==(const Candidate&) const = default;

  std::shared_ptr<const Learner> learner;
  LossChoice loss = {};
  DerivedKinds basis = {};
  Pilot pilot = {};
  bool from_pilot = false;  ///< Whether the model adds to the pilot's predictions.
  int stage = kLastStage;   ///< The learner's checkpoint to stop at, counted from 0.
  double weight = 1;        ///< In the average of a recipe's members. Above 0.
};

/// All that a search decided: enough to fit its result again on new rows.
struct Recipe {
  std::vector<Candidate> members;  ///< Their predictions are averaged.
  bool difference = false;         ///< Whether they predict the first target less the second.
  std::uint64_t seed = 0;
};

}  // namespace pllf
