#pragma once

#include <vector>

#include "pllf/jobs.hpp"

/// Under `mpirun`, every rank runs the same search and fits its share of each batch.
namespace pllf::cli {

/// The ranks of one run. `pllf_mpi_ranks` in the MPI module starts MPI and returns them.
class Ranks {
 public:
  virtual ~Ranks() = default;

  virtual size_t own() const { return 0; }
  virtual size_t count() const { return 1; }
  /// Every rank's numbers, one rank after another.
  virtual std::vector<double> gather(const std::vector<double>& numbers) const { return numbers; }
  /// Only after success: a rank that fails just exits, and `mpirun` then ends the others.
  virtual void finish() const {}
};

/// Those of `mpirun`, or else this process alone.
const Ranks& ranks();
/// Whether this is the rank that reports and writes.
inline bool leads() { return ranks().own() == 0; }

void run_on_ranks(const JobBatch& batch);

}  // namespace pllf::cli
