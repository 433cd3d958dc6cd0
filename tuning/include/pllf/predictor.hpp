#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "pllf/problem.hpp"
#include "pllf/recipe.hpp"
#include "pllf/ridge.hpp"  // Only for the default pilots.

namespace pllf {

/// A fitted candidate: link.invert(pilot + model).
struct Member {
  Candidate candidate;
  Link link;
  std::shared_ptr<const Model> pilot;  ///< Null unless the candidate starts from it.
  std::shared_ptr<const Model> model;
  std::vector<Loss> losses;  ///< The tuned or given loss on items, if it was fitted under one.
};

/// A fitted recipe.
struct Predictor {
  /// [rows, targets]: the values to hand to the problem. `data` needs no labels.
  Matrix<double> predict(const Dataset& data) const;
  /// Throws `Error` for a model of an earlier format whose recipe was lost or changed.
  Recipe recipe() const;

  DerivedFeatures derived;
  std::vector<Member> members;
  /// Set if the members predict a difference d: the two values are then level +- d / 2.
  std::optional<double> level;
  std::uint64_t seed = 0;
  bool has_recipe = true;
  /// The decisions that it was not fitted on, each for a label far beyond all others. Not saved.
  std::vector<size_t> outliers = {};
};

/// Fits a recipe on all of `data` but its outliers, without searching.
Predictor refit(const Recipe& recipe, const Dataset& data, const Problem& problem,
                const PilotLearners& pilots = ridge_pilots());

}  // namespace pllf
