#pragma once

#include <functional>
#include <vector>

#include "pllf/recipe.hpp"
#include "pllf/regret.hpp"
#include "pllf/validation.hpp"

namespace pllf {

/// Trains on a fold's training decisions under these losses, one for each target, and predicts the
/// rows of its validation decisions.
using Trainer = std::function<Matrix<double>(const std::vector<Loss>&, const Fold&)>;

/// Tunes the slopes of a loss for your own training code, by the default search's design of
/// shapes. `train` is called ten times a fold, from this thread. Returns one loss for each target.
std::vector<Loss> tune_loss(const Hindsight& hindsight, const Trainer& train,
                            std::vector<Fold> folds = {});

}  // namespace pllf
