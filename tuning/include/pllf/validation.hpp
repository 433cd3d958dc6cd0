#pragma once

#include <functional>
#include <span>
#include <vector>

#include "pllf/dataset.hpp"

namespace pllf {

/// Decisions to fit on, and others to judge by.
struct Fold {
  std::vector<size_t> training, validation;
};

/// Throws `Error` for a decision that is validated twice, or by a model that it trains.
void check_folds(const std::vector<Fold>& folds, size_t decisions);

/// Runs of adjacent decisions, each judged by a model of all the others. Here and below, the runs
/// hold equal numbers of the decisions that can be scored, so unlabelled stretches do no harm.
std::vector<Fold> contiguous_folds(const Dataset& data, size_t count = 4);

/// Runs that cover the last two thirds of the decisions, whose times must not decrease. Each is
/// judged by a model of the earlier times, less the `gap` distinct times just before it.
std::vector<Fold> forward_folds(const Dataset& data, std::span<const double> times, size_t gap = 0,
                                size_t count = 4);

/// A mean with its 95% interval.
struct Estimate {
  double mean = 0;
  double error = 0;  ///< The standard error.
  double low = 0, high = 0;
};

/// Of independent values, by Student's t.
Estimate independent_mean(std::span<const double> values);

/// Of a series whose neighbours may be correlated, from the means of up to 20 runs of it. NaNs are
/// skipped. The weights are optional.
Estimate series_mean(std::span<const double> values, std::span<const double> weights = {});

/// A baseline's mean regret, and how much lower ours is.
struct Comparison {
  Estimate regret;
  Estimate gain;
};

/// Pairs two series of regrets, decision by decision.
Comparison compare(std::span<const double> ours, std::span<const double> baseline,
                   std::span<const double> weights = {});

/// How far a search has come. It is reported from one thread at a time.
struct Progress {
  double done;         ///< From 0 to 1.
  double best_regret;  ///< On validation rows; infinite at first.
};
using ProgressCallback = std::function<void(const Progress&)>;

/// The fewest decisions that a search accepts.
inline constexpr size_t kFewestDecisions = 20;

/// Runs `work` on up to `threads` threads; 0 is one for each core.
void with_threads(int threads, const std::function<void()>& work);

}  // namespace pllf
