#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <optional>
#include "pllf/learner.hpp"

namespace pllf {

/// The quick, plain learners that a search builds on. A pilot is one of their models: it gives each
/// candidate its residuals' scale, its rival decisions and perhaps its start.
struct PilotLearners {
  /// Its stages are penalties, from the strongest on.
  std::shared_ptr<const Learner> path;
  /// The same kind of model under one penalty or, without any, under that which its rows choose.
  std::function<std::shared_ptr<const Learner>(std::optional<double>)> at;
  /// Fits each item's own level and nothing else, on the data that it can.
  std::shared_ptr<const Learner> levels;
  std::function<bool(const Dataset&)> can_fit_levels;
};

}  // namespace pllf
