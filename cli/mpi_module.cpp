#include <mpi.h>

#include <cstdlib>
#include <limits>

#include "pllf/ranks.hpp"

namespace pllf::cli {
namespace {

// MPI's default handler ends the run on any failure, so no status is checked.
class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    // On one machine, Open MPI would spend a second looking for networks that it will not use.
    // NOLINTBEGIN(concurrency-mt-unsafe)
    const char* here = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    const char* all = std::getenv("OMPI_COMM_WORLD_SIZE");
    if (here != nullptr && all != nullptr && std::string_view(here) == all) {
      setenv("OMPI_MCA_pml", "ob1", 0);
      setenv("OMPI_MCA_btl", "^ofi,uct,usnic,openib", 0);
    }
    // NOLINTEND(concurrency-mt-unsafe)
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
  }

  size_t own() const override { return own_; }
  size_t count() const override { return count_; }

  std::vector<double> gather(const std::vector<double>& numbers) const override {
    const std::uint64_t size = numbers.size();
    std::vector<std::uint64_t> sizes(count_);
    MPI_Allgather(&size, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
    std::vector<int> counts;
    std::vector<int> starts;
    std::uint64_t total = 0;
    for (const auto one : sizes) {
      counts.push_back(static_cast<int>(one));
      starts.push_back(static_cast<int>(total));
      total += one;
    }
    require(total <= std::numeric_limits<int>::max(), "a batch's results are too large for MPI");
    std::vector<double> all(total);
    MPI_Allgatherv(numbers.data(), counts[own_], MPI_DOUBLE, all.data(), counts.data(),
                   starts.data(), MPI_DOUBLE, MPI_COMM_WORLD);
    return all;
  }

  void finish() const override { MPI_Finalize(); }

 private:
  int own_ = 0, count_ = 1;
};

}  // namespace
}  // namespace pllf::cli

extern "C" const pllf::Ranks* pllf_mpi_ranks() {
  static const pllf::cli::MpiRanks ranks;
  return &ranks;
}
