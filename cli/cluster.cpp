#include "cluster.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <mutex>

namespace pllf::cli {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): this runs once, before there are other threads.
const Ranks* find_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    const char* size = std::getenv(name);
    if (size == nullptr || size == std::string_view("1")) continue;
    // A module, since linking MPI would slow every start. Its own plugins need its symbols.
    void* module = dlopen(PLLF_MPI_MODULE, RTLD_NOW | RTLD_GLOBAL);
    void* entry = module == nullptr ? nullptr : dlsym(module, "pllf_mpi_ranks");
    if (entry == nullptr) fail("running under mpirun needs pllf's MPI module: ", dlerror());
    return reinterpret_cast<const Ranks* (*)()>(entry)();
  }
  static const Ranks alone;
  return &alone;
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

const Ranks& ranks() {
  static const Ranks* const found = find_ranks();
  return *found;
}

void run_on_ranks(const JobBatch& batch) {
  const size_t count = ranks().count();
  // In turn, so that a rank mostly meets the same folds and prepares only those.
  std::vector<size_t> share;
  for (size_t j = ranks().own(); j < batch.size; j += count) share.push_back(j);
  if (count == 1) {
    batch.run_here(share);
    return;
  }

  std::vector<double> sent;  // Per job: its position, two sizes, its scores and its predictions.
  std::mutex mutex;
  JobBatch own = batch;
  own.accept = [&](size_t j, const JobResult& result) {
    batch.accept(j, result);
    const std::scoped_lock lock(mutex);
    for (const size_t n : {j, result.scores.size(), result.predictions.size()}) {
      sent.push_back(static_cast<double>(n));
    }
    sent.insert(sent.end(), result.scores.begin(), result.scores.end());
    sent.insert(sent.end(), result.predictions.begin(), result.predictions.end());
  };
  own.run_here(share);

  const auto received = ranks().gather(sent);
  for (const double* at = received.data(); at != received.data() + received.size();) {
    const auto j = static_cast<size_t>(at[0]);
    const double* middle = at + 3 + static_cast<size_t>(at[1]);
    const double* end = middle + static_cast<size_t>(at[2]);
    if (j % count != ranks().own()) batch.accept(j, {{at + 3, middle}, {middle, end}});
    at = end;
  }
}

}  // namespace pllf::cli
