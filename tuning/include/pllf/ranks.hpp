#pragma once

#include <vector>

#include "pllf/jobs.hpp"

namespace pllf {

/// The processes of one run, such as `mpirun` starts. Every rank runs the same search, and fits its
/// share of each batch. This class itself is a process alone.
class Ranks {
 public:
  static const Ranks& alone();
  virtual ~Ranks() = default;

  virtual size_t own() const { return 0; }
  virtual size_t count() const { return 1; }
  /// Every rank's numbers, one rank after another.
  virtual std::vector<double> gather(const std::vector<double>& numbers) const { return numbers; }
  /// Only after success: a rank that fails just exits, and `mpirun` then ends the others.
  virtual void finish() const {}

  /// Whether this is the rank that reports and writes.
  bool leads() const { return own() == 0; }
  /// A `Dispatcher`: fits this rank's share, and takes the others' results.
  void share(const JobBatch& batch) const;
};

}  // namespace pllf
