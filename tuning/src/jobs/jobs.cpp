#include "pllf/jobs.hpp"

#include "jobs/parallel.hpp"

namespace pllf {

void JobBatch::run_here(std::span<const size_t> positions) const {
  run_jobs(positions.size(), [&](size_t k) { accept(positions[k], compute(positions[k])); });
}

void dispatch(const Dispatcher& dispatcher, const JobBatch& batch) {
  if (dispatcher) {
    dispatcher(batch);
  } else {
    batch.run_here(index_range(0, batch.size));
  }
}

}  // namespace pllf
