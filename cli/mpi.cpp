#include "mpi.hpp"

#include <dlfcn.h>

#include <cstdlib>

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
  return &Ranks::alone();
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

const Ranks& ranks() {
  static const Ranks* const found = find_ranks();
  return *found;
}

}  // namespace pllf::cli
