#pragma once

#include <optional>

#include "pllf/ga.hpp"
#include "pllf/predictor.hpp"

/// The method of Hong, Jia, Tian, Liu and Wang (2025).
namespace pllf {

struct PaperOptions {
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 is one for each core.
  GaOptions ga = {};
  /// Multiplies the paper's breakpoints. By default s / 75, where s is the standard deviation of a
  /// least-squares fit's residuals.
  std::optional<double> breakpoint_scale = {};
  ProgressCallback progress = {};
  Dispatcher dispatcher = {};
  PilotLearners pilots = ridge_pilots();
};

/// Two models of the same rows: under the best loss that the GA found, and under squared error.
struct PaperSearch {
  GaResult ga;
  Predictor tuned, squared;
};

PaperSearch search_paper(const Dataset& training, const Dataset& validation, const Problem& problem,
                         std::shared_ptr<const Learner> learner, const PaperOptions& options = {});

struct PaperResult {
  Predictor predictor;  ///< The best loss, fitted again on all rows.
  GaResult ga;
  /// On the last fifth of the decisions, which neither model was fitted or chosen on.
  size_t held_out = 0;
  Estimate regret;
  Comparison squared_error;
  /// Per decision of that fifth: its position in the data, and its regret or NaN.
  std::vector<size_t> positions;
  std::vector<double> regrets;
};

/// Fits on the first 56% of the decisions, chooses on the next 24% and reports on the last 20%.
/// With dates they are taken in that order, and none is parted.
PaperResult tune_paper(const Dataset& data, const Problem& problem,
                       std::shared_ptr<const Learner> learner, const PaperOptions& options = {});

}  // namespace pllf
