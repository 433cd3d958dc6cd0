#pragma once

#include <Highs.h>

#include <functional>
#include <memory>
#include <mutex>
#include <span>

#include "program_files/program.hpp"

namespace pllf {

/// Writes the best value of each variable under these limits and costs, of which the largest
/// should be about 1. Of two limits on one variable the later counts.
using ProgramSolve = std::function<Outcome(
    std::span<const Limits> limits, std::span<const double> costs, std::span<double> values)>;

/// Minimises over a program by HiGHS, and checks each answer against the program itself. It is safe
/// to share among threads.
class HighsSolver {
 public:
  /// The program must outlive it. Throws `Error` for a row that is beyond HiGHS's precision.
  explicit HighsSolver(const Program& program);

  /// Lends `work` a solver. Its solves go on from one another, but never from an earlier loan's.
  /// They throw `Error` where HiGHS fails, or finds only answers that break a constraint.
  void lend(const std::function<void(const ProgramSolve&)>& work) const;

  /// Where each loan starts. It is not valid for a program with whole or semi-continuous variables.
  const HighsBasis& start() const { return start_; }

 private:
  class Session;

  const Program& program_;
  bool discrete_;
  bool big_m_ = false;
  std::vector<double> row_scales_;
  HighsLp lp_;
  HighsBasis start_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Highs>> idle_;
};

}  // namespace pllf
