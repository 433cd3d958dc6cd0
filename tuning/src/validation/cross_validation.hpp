#pragma once

#include <array>
#include <limits>

#include "validation/prepared_folds.hpp"

namespace pllf {

/// What a choice goes by. Squared error is the less noisy, and needs no complete decisions.
enum class Measure : unsigned char { regret, squared_error };

/// A candidate's out-of-fold results.
struct ScoredCandidate {
  struct Result {
    std::array<double, 2> sums{};  ///< Per `Measure`, weighted.
    Matrix<double> predictions;    ///< Kept only where a choice can come to need them.
  };
  Candidate candidate;
  std::vector<std::vector<Result>> results;  ///< [fold][stage]
  std::vector<double> regrets;               ///< The series of its last stage.
  double seconds = 0;
};
using ScoredList = std::vector<const ScoredCandidate*>;

/// A trial at one of its stages.
struct ChosenStage {
  Candidate candidate() const;

  const ScoredCandidate* scored;
  size_t stage;
  double score;
};

/// A way to choose: the average of up to `count` of a list's best.
struct ChoiceRule {
  ScoredList list;
  Measure measure = Measure::regret;
  size_t count = 1;
};

/// Cross-validation: runs candidates on the folds, and chooses among them.
class CrossValidation {
 public:
  CrossValidation(const PreparedFolds& folds, const TuneOptions& options)
      : folds_(folds), options_(options) {}

  /// Fits the candidates on every fold, in parallel, and judges each of their stages or only the
  /// last. Those that `stop` cuts short are left out. `share` is their part of the whole search.
  std::vector<ScoredCandidate> run(std::span<const Candidate> candidates, bool every_stage,
                                   double share, const std::stop_token& stop);

  /// Each trial at its best stage, the best first, judged on all folds or on all but one.
  std::vector<ChosenStage> choose(const ChoiceRule& rule,
                                  std::optional<size_t> without_fold = {}) const;
  /// Each fold's predictions by what the rule chooses on the others.
  std::vector<Matrix<double>> predictions(const ChoiceRule& rule) const;

 private:
  void record(ScoredCandidate& scored, size_t fold, const JobResult& result) const;
  void finish(ScoredCandidate& scored);
  Matrix<double> predictions(const ChosenStage& pick, size_t fold) const;

  const PreparedFolds& folds_;
  const TuneOptions& options_;
  Progress progress_{0, std::numeric_limits<double>::infinity()};
};

}  // namespace pllf
