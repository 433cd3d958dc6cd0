#pragma once

#include "pllf/ranks.hpp"

namespace pllf::cli {

/// Those of `mpirun`, which `pllf_mpi_ranks` in the MPI module starts, or else this process alone.
const Ranks& ranks();

}  // namespace pllf::cli
