#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>

#include "pllf/ranks.hpp"
#include "pllf/training_table.hpp"
#include "pllf/validation.hpp"

namespace pllf {

/// The results of a search's finished jobs, in a hidden file beside the model folder, so that the
/// same search can go on after any interruption. All ranks read it, and the leader writes it.
class ResumeRecord {
 public:
  /// Without a `folder` it keeps nothing. Throws `Error` if the ranks were not given the same
  /// search.
  ResumeRecord(const std::filesystem::path& folder, const TrainingTable& training,
               const JobOptions& options, std::span<const Fold> folds, const Ranks& ranks);

  /// Replays the jobs that are on record, and has the `workers` run the others.
  void dispatch(const JobBatch& batch, const Dispatcher& workers);
  size_t size() const { return results_.size(); }
  /// Empty unless this rank writes it.
  const std::filesystem::path& file() const { return file_; }

 private:
  void read(const Ranks& ranks);
  void append(std::uint64_t job, const JobResult& result);

  std::uint64_t search_ = 0;
  std::filesystem::path file_;
  std::map<std::uint64_t, JobResult> results_;
  size_t batches_ = 0;
  std::uintmax_t sound_bytes_ = 0;
  std::mutex mutex_;
  std::ofstream out_;
};

}  // namespace pllf
