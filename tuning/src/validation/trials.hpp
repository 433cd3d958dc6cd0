#pragma once

#include <limits>

#include "validation/prepared_folds.hpp"

namespace pllf {

/// How a candidate did from one viewpoint.
struct Outcome {
  Candidate candidate;         ///< At the stage that was chosen there.
  std::vector<double> scores;  ///< A series of the decisions that the viewpoint chooses by.
  double mean = 0;
  /// Its predictions for those decisions and for the ones that the viewpoint is judged on, less the
  /// folds' centres.
  std::vector<float> chosen_on, judged_on;
  bool best_at_end = false;  ///< Whether its last stage did best.
  double seconds = 0;
};
using Outcomes = std::vector<Outcome>;

/// Tries candidates for all the viewpoints of a nested plan at once, so that a fit which several of
/// them need is made once.
class Trials {
 public:
  using Wanted = std::vector<std::vector<Candidate>>;

  /// The arguments must outlive it.
  Trials(const PreparedFolds& folds, const TuneOptions& options);

  /// Takes and gives a list for each viewpoint. Candidates that `stop` cuts short are left out.
  /// `share` is their part of the whole search.
  std::vector<Outcomes> run(const Wanted& wanted, double share, const std::stop_token& stop);

  size_t viewpoints() const { return chosen_on_.size(); }
  const HeldOut& chosen_on(size_t viewpoint) const { return *chosen_on_[viewpoint]; }
  const std::vector<double>& centres() const { return folds_.centres(); }
  /// An outcome's predictions as values again.
  Matrix<double> values(std::span<const float> predictions) const;

 private:
  using Parts = std::vector<NestedPlan::Part>;
  using Results = std::vector<JobResult>;  // Of one candidate, per split.

  void run_batch(const Wanted& wanted, double share, const std::stop_token& stop,
                 std::vector<Outcomes>& outcomes);
  std::vector<size_t> splits_of(size_t viewpoint) const;
  size_t count_stages(const JobResult& result, size_t split) const;
  std::vector<float> gather(const Results& results, const Parts& parts, size_t stage) const;
  std::vector<std::vector<double>> scores(const Results& results, size_t viewpoint,
                                          size_t stages) const;
  void add_squared_errors(const Results& results, size_t viewpoint,
                          std::vector<double>& merits) const;
  std::optional<Outcome> outcome(const Candidate& candidate, const Results& results,
                                 size_t viewpoint) const;

  const PreparedFolds& folds_;
  const TuneOptions& options_;
  std::vector<std::unique_ptr<HeldOut>> chosen_on_;
  // Per split, where each validation decision's predictions start, and then their number.
  std::vector<std::vector<size_t>> starts_;
  Progress progress_{0, std::numeric_limits<double>::infinity()};
};

}  // namespace pllf
