#pragma once

#include <tbb/parallel_for.h>

#include <iomanip>
#include <iostream>
#include <mutex>
#include <span>

#include "pllf/progress.hpp"
#include "pllf/validation.hpp"

/// What the drivers share.
namespace pllf::experiments {

/// The results of `job(i)` for each i below `count`, run in parallel under a progress bar.
template <class Job>
auto run_all(const std::string& label, size_t count, Job job) {
  std::vector<decltype(job(0))> results(count);
  const auto progress = show_progress(label);
  std::mutex mutex;
  double done = 0;
  tbb::parallel_for(
      size_t{0}, count,
      [&](size_t i) {
        results[i] = job(i);
        const std::scoped_lock lock(mutex);
        progress({++done / static_cast<double>(count), std::numeric_limits<double>::infinity()});
      },
      tbb::simple_partitioner());
  return results;
}

inline std::string fixed(double value, int digits) {
  return concat(std::fixed, std::setprecision(digits), value);
}

/// The mean of independent values, and the half-width of its 95% interval.
inline std::string plus_minus(std::span<const double> values, int digits) {
  const Estimate estimate = independent_mean(values);
  if (values.size() < 2) return fixed(estimate.mean, digits);
  return concat(fixed(estimate.mean, digits), " ± ", fixed(estimate.high - estimate.mean, digits));
}

/// Prints a row of a Markdown table.
inline void print_row(const std::vector<std::string>& cells, std::ostream& out = std::cout) {
  for (const auto& cell : cells) out << "| " << cell << ' ';
  out << "|\n" << std::flush;
}

inline void print_header(const std::vector<std::string>& cells, std::ostream& out = std::cout) {
  print_row(cells, out);
  print_row(std::vector<std::string>(cells.size(), "---"), out);
}

/// A program's exit status, with any error shown.
int guarded(auto work) {
  try {
    return work();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

}  // namespace pllf::experiments
