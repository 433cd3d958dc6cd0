#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "pllf/recipe.hpp"

/// A search is a sequence of batches of independent fits. Each result depends on the search's
/// inputs alone, so it may come from another machine or from an earlier, interrupted run.
namespace pllf {

/// One candidate on one split of the decisions into those to fit on and those to predict.
struct Job {
  Candidate candidate;
  size_t split = 0;
};

struct JobResult {
  std::vector<double> scores;  ///< Empty if the job was stopped.
  std::vector<float> predictions;
};

struct JobBatch {
  /// Computes and accepts the jobs at these positions, on this machine's threads.
  void run_here(std::span<const size_t> positions) const;

  size_t size = 0;
  /// For a `FoldWorker` elsewhere. Empty in the paper's GA.
  std::span<const Job> jobs = {};
  /// Safe to call from several threads, as `accept` is.
  std::function<JobResult(size_t)> compute;
  std::function<void(size_t, const JobResult&)> accept;
  std::stop_token stop = {};  ///< Once it fires, no more results are wanted.
};

/// Sees to it that each job's result is accepted once.
using Dispatcher = std::function<void(const JobBatch&)>;

/// Runs all of a batch here, unless there is a dispatcher.
void dispatch(const Dispatcher& dispatcher, const JobBatch& batch);

}  // namespace pllf
