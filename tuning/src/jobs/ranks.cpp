#include "pllf/ranks.hpp"

#include <mutex>

namespace pllf {

const Ranks& Ranks::alone() {
  static const Ranks one;
  return one;
}

void Ranks::share(const JobBatch& batch) const {
  // In turn, so that a rank mostly meets the same folds and prepares only those.
  std::vector<size_t> mine;
  for (size_t j = own(); j < batch.size; j += count()) mine.push_back(j);
  if (count() == 1) {
    batch.run_here(mine);
    return;
  }

  std::vector<double> sent;  // Per job: its position, two sizes, its scores and its predictions.
  std::mutex mutex;
  JobBatch here = batch;
  here.accept = [&](size_t j, const JobResult& result) {
    batch.accept(j, result);
    const std::scoped_lock lock(mutex);
    for (const size_t n : {j, result.scores.size(), result.predictions.size()}) {
      sent.push_back(static_cast<double>(n));
    }
    sent.insert(sent.end(), result.scores.begin(), result.scores.end());
    sent.insert(sent.end(), result.predictions.begin(), result.predictions.end());
  };
  here.run_here(mine);

  const auto received = gather(sent);
  for (const double* at = received.data(); at != received.data() + received.size();) {
    const auto j = static_cast<size_t>(at[0]);
    const double* middle = at + 3 + static_cast<size_t>(at[1]);
    const double* end = middle + static_cast<size_t>(at[2]);
    if (j % count() != own()) batch.accept(j, {{at + 3, middle}, std::vector<float>(middle, end)});
    at = end;
  }
}

}  // namespace pllf
