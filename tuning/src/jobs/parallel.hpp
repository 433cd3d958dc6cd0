#pragma once

#include <tbb/parallel_for.h>
#include <tbb/partitioner.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <cstddef>

namespace pllf {

/// Calls `job(i)` for each i below `count`. Threads take the jobs in order, one at a time, since
/// fits are long and unequal.
template <class Job>
void run_jobs(std::size_t count, Job job) {
  std::atomic<std::size_t> next = 0;
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(
        std::size_t{0}, count, [&](std::size_t) { job(next++); }, tbb::simple_partitioner());
  });
}

}  // namespace pllf
