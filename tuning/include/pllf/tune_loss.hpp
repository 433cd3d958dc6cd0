#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pllf/ga.hpp"
#include "pllf/recipe.hpp"
#include "pllf/regret.hpp"
#include "pllf/validation.hpp"

/// Tunes the loss of your own training code. docs/tune-loss.md says how.
namespace pllf {

struct TuneLossOptions {
  /// Empty for `contiguous_folds`. No decision may be validated twice.
  std::vector<Fold> folds = {};
  /// What to try beside squared error; empty for the usual ones. One that has only its kind stands
  /// for the usual variants of that kind.
  std::vector<LossChoice> losses = {};
  /// If set, the paper's GA searches the slopes on items instead.
  std::optional<GaOptions> ga = {};
  std::uint64_t seed = 0;
  int threads = 1;  ///< How many fits run at once; 0 is one for each core.
  ProgressCallback progress = {};
};

struct TriedLoss {
  LossChoice loss;
  std::string description;
  /// Out of fold, and optimistic for the best. NaN if the training code could not take the loss.
  double regret;
};

struct TunedLoss {
  /// Whether the interval of the gain lies above 0.
  bool beats_squared_error() const { return squared_error.gain.low > 0; }
  std::string summary() const;

  LossChoice loss;  ///< Squared error, unless another did better.
  std::string description;
  /// These two are of losses that were chosen without the decisions that they are judged on.
  Estimate regret;
  Comparison squared_error;
  size_t judged = 0;
  std::vector<TriedLoss> tried = {};  ///< Squared error first.
  std::vector<double> history = {};   ///< The GA's least regret after each generation.
};

/// Trains on `objective.data()` under the objective, and predicts the rows of `unseen`.
using ObjectiveTrainer =
    std::function<Matrix<double>(const Objective& objective, const Features& unseen)>;

/// `make_objective` then puts the result's loss on all the data.
TunedLoss tune_loss(const Dataset& data, const Problem& problem, const ObjectiveTrainer& train,
                    const TuneLossOptions& options = {});
TunedLoss tune_loss(const Dataset& data, const Problem& problem, const Learner& learner,
                    const TuneLossOptions& options = {});

/// Trains on a fold's training decisions under these losses, one for each target, and predicts the
/// rows of its validation decisions.
using Trainer = std::function<Matrix<double>(const std::vector<Loss>&, const Fold&)>;

struct TunedPieces : std::vector<Loss> {
  TunedLoss tuning;
};

/// For code that takes only piecewise losses on items. The nearest such loss stands for squared
/// error. `train` is called from this thread.
TunedPieces tune_loss(const Hindsight& hindsight, const Trainer& train,
                      std::vector<Fold> folds = {});

/// For fits that run elsewhere.
struct LossJob {
  LossChoice loss;
  const Fold* fold;
};
/// Hands `accept` each job's position with its predictions, in any order and from any threads. An
/// empty matrix says that the training code cannot take the loss.
using LossRunner = std::function<void(std::span<const LossJob>,
                                      const std::function<void(size_t, Matrix<double>)>& accept)>;
TunedLoss search_losses(const Hindsight& hindsight, const LossRunner& run,
                        const TuneLossOptions& options = {});

}  // namespace pllf
