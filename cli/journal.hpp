#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>

#include "pllf/training_job.hpp"

namespace pllf::cli {

/// The scores of a search's finished jobs, in a hidden file beside the model folder, so that the
/// same search can go on after any interruption. All ranks read it, and the leader writes it.
class Journal {
 public:
  /// Throws `Error` if the ranks were not given the same search.
  Journal(const std::filesystem::path& out, const History& history, const Choices& choices);

  /// Replays the jobs that are on record, and has the ranks run the others.
  void dispatch(const JobBatch& batch);
  size_t recorded() const { return scores_.size(); }
  void discard();

 private:
  void read();
  void append(std::uint64_t job, const std::vector<double>& scores);

  std::uint64_t search_;
  std::filesystem::path file_;
  std::map<std::uint64_t, std::vector<double>> scores_;
  size_t batches_ = 0;
  std::uintmax_t sound_bytes_ = 0;
  std::mutex mutex_;
  std::ofstream out_;
};

}  // namespace pllf::cli
