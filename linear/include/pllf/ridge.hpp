#pragma once

#include "pllf/pilots.hpp"

/// The linear models that a search starts from by default.
namespace pllf {

const PilotLearners& ridge_pilots();

/// Ridge regression with a path of penalties: the learner that a search should list first.
inline std::shared_ptr<const Learner> ridge_path() { return ridge_pilots().path; }

}  // namespace pllf
