#pragma once

#include <memory>
#include <string>

#include "pllf/tune.hpp"

/// The built-in learners by name: linear, xgboost and mlp. LibTorch is loaded only for the last.
namespace pllf {

std::shared_ptr<const Learner> make_learner(const std::string& name,
                                            const Parameters& parameters = {});

/// With the settings of Hong and others (2025).
std::shared_ptr<const Learner> paper_learner(const std::string& name);

/// What the default search tries on data of this shape, for one name or for "auto".
Learners search_learners(const std::string& name, const Dataset& data);

}  // namespace pllf
