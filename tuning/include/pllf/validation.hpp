#pragma once

#include <functional>
#include <span>
#include <vector>

#include "pllf/dataset.hpp"

namespace pllf {

inline constexpr size_t kUsualFolds = 4;

/// Decisions to fit on, and others to judge by.
struct Fold {
  std::vector<size_t> training, validation;
};

/// Throws `Error` for a decision that is validated twice, or by a model that it trains.
void check_folds(const std::vector<Fold>& folds, size_t decisions);

/// The decisions in the order of their dates, if they have any, and otherwise as they stand.
/// A table that is sorted by a category of many is taken to have the same history for each.
std::vector<size_t> in_date_order(const Dataset& data);
/// `order` in runs, cut at these places or else at the nearest change of date. None is empty.
std::vector<std::vector<size_t>> cut_between_dates(const Dataset& data,
                                                   std::span<const size_t> order,
                                                   std::span<const size_t> places);

/// Runs of adjacent decisions or dates, each judged by a model of all the others. Few dates make
/// fewer runs. Here and below, the runs hold equal numbers of the decisions that can be scored, so
/// unlabelled stretches do no harm.
std::vector<Fold> contiguous_folds(const Dataset& data, size_t count = kUsualFolds);

/// Runs that cover the last two thirds of the decisions, whose times must not decrease. Each is
/// judged by a model of the earlier times, less the `gap` distinct times just before it.
std::vector<Fold> forward_folds(const Dataset& data, std::span<const double> times, size_t gap = 0,
                                size_t count = kUsualFolds);

/// A mean with its 95% interval.
struct Estimate {
  double mean = 0;
  double error = 0;  ///< The standard error.
  double low = 0, high = 0;
};

/// Of independent values, by Student's t.
Estimate independent_mean(std::span<const double> values);

/// Of a series whose neighbours may be correlated, from the means of up to 20 runs of it. NaNs are
/// skipped. The weights are optional, and so are the dates; a run never ends within one.
Estimate series_mean(std::span<const double> values, std::span<const double> weights = {},
                     std::span<const double> dates = {});

/// A baseline's mean regret, and how much lower ours is.
struct Comparison {
  Estimate regret;
  Estimate gain;
};

/// Pairs two series of regrets, decision by decision.
Comparison compare(std::span<const double> ours, std::span<const double> baseline,
                   std::span<const double> weights = {}, std::span<const double> dates = {});

/// How far a search has come. It is reported from one thread at a time.
struct Progress {
  double done;         ///< From 0 to 1.
  double best_regret;  ///< On validation rows; infinite at first.
};
using ProgressCallback = std::function<void(const Progress&)>;

/// Runs `work` on up to `threads` threads; 0 is one for each core.
void with_threads(int threads, const std::function<void()>& work);

}  // namespace pllf
