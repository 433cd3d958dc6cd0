#pragma once

#include <functional>
#include <vector>

#include "pllf/validation.hpp"

namespace pllf {

/// Which fits let a whole search be validated, choices and all.
///
/// A fold can judge a search only if nothing that the search chose by has seen that fold, not even
/// as the training rows of another fold's model. So models are fitted without two folds at a time.
/// Without folds A and B, a model's predictions for B help to choose for A, and the other way
/// round. A is then predicted by the average of its three models. With four folds that takes six
/// fits to half of the rows, which is the work of the usual four fits to three quarters.
struct NestedPlan {
  /// Decisions, and the splits whose models predict them on average.
  struct Part {
    std::vector<size_t> decisions, splits;
  };
  /// One run of the search: what it may choose by, and what it is then judged on.
  struct Viewpoint {
    std::vector<Part> chosen_on, judged_on;
  };
  /// Whether some decisions are enough to fit on.
  using Teaches = std::function<bool(std::span<const size_t>)>;

  /// Folds whose training decisions teach too little are left out.
  NestedPlan(const Dataset& data, std::vector<Fold> folds, const Teaches& teaches);

  std::vector<Fold> splits;  ///< Both lists of each are sorted.
  /// One for each fold, and then the one whose result is kept. That chooses by all the folds, and
  /// is judged on nothing.
  std::vector<Viewpoint> viewpoints;
  size_t averaged = 1;  ///< The fewest splits that predict a fold.

 private:
  Part add(const std::vector<size_t>& training, std::vector<size_t> validation);
};

}  // namespace pllf
