#pragma once

#include <mutex>

#include "pllf/tune_loss.hpp"
#include "validation/evidence.hpp"

namespace pllf {

/// Fits losses by the user's code, and scores what they predict.
class LossTrials {
 public:
  /// The arguments must outlive it.
  LossTrials(const Hindsight& hindsight, const LossRunner& run, const ProgressCallback& progress)
      : targets_(hindsight.data().targets()), run_(run), progress_(progress) {}

  /// Some folds, with their validation decisions one after another.
  struct Splits {
    Splits(const Hindsight& hindsight, std::vector<Fold> own);
    std::vector<Fold> folds;
    HeldOut rows;
    std::vector<size_t> starts{
        0};  ///< The first of those rows of each fold, and then their number.
  };

  /// Nothing for a loss that the code cannot take. `share` is of the whole search's work.
  std::vector<std::optional<Predicted>> run(std::span<const LossChoice> losses,
                                            const Splits& splits, double share);
  /// Each fold under a loss of its own. `known` gives a loss's predictions if it has been run.
  Predicted run_each(std::span<const LossChoice> losses, const Splits& splits,
                     const std::function<const Predicted*(const LossChoice&)>& known, double share);

 private:
  /// Checks a fold's predictions, and copies them to their place among all the folds'.
  void place(const LossChoice& loss, const Splits& splits, size_t fold, const Matrix<double>& part,
             Matrix<double>& all) const;
  /// The mutex must be held.
  void advance(double share);

  size_t targets_;
  const LossRunner& run_;
  const ProgressCallback& progress_;
  std::mutex mutex_;
  Progress state_{0, std::numeric_limits<double>::infinity()};
};

}  // namespace pllf
