#include "pllf/importance.hpp"

#include "pllf/random.hpp"

namespace pllf {
namespace {

// Complete decisions, spread evenly, and few enough to cost little beside the search.
std::vector<size_t> sample_of(const TrainingTable& training) {
  const Dataset& data = training.rows.data;
  auto complete = index_range(0, data.decisions());
  std::erase_if(complete, [&](size_t i) { return !data.scorable(i); });
  const size_t affordable =
      std::min<size_t>(2 * data.decisions(), 400'000 * data.decisions() / data.rows());
  const size_t columns = training.schema.features.size();
  // On the long view each item costs a row.
  const size_t fewest =
      std::clamp<size_t>(200'000 / (columns * data.targets()), kFewestDecisions, 60);
  const size_t count = std::min(complete.size(), std::max(affordable / columns, fewest));
  std::vector<size_t> sample(count);
  for (size_t k = 0; k < count; ++k) sample[k] = complete[k * complete.size() / count];
  return sample;
}

}  // namespace

Importance shuffle_columns(const TrainingTable& training, const Predictor& predictor) {
  const Dataset data = training.rows.data.select(sample_of(training));
  Importance importance{.decisions = data.decisions()};
  if (data.decisions() < kFewestDecisions) return importance;
  const Hindsight hindsight(*training.problem, data);
  const auto usual = hindsight.regrets(predictor.predict(data));
  const auto donors = Random(predictor.seed).permutation(data.decisions());

  size_t end = 0;
  for (const FeatureCoding& coding : training.schema.features) {
    const size_t first = std::exchange(end, end + coding.feature_names().size());
    if (coding.has_order) continue;  // The item is the same in every decision.
    Matrix<float> values = data.features.values();
    for (size_t i = 0; i < data.decisions(); ++i) {
      for (size_t k = 0; k < data.row_count(i); ++k) {
        const auto from =
            data.features.values().row(data.first_row(donors[i]) + k % data.row_count(donors[i]));
        std::ranges::copy(from.subspan(first, end - first),
                          values.row(data.first_row(i) + k).data() + first);
      }
    }
    const auto regrets = hindsight.regrets(
        predictor.predict({.features = std::move(values), .starts = data.starts}));
    importance.columns.push_back(
        {coding.column, compare(usual, regrets, data.decision_weights()).gain});
  }
  std::ranges::stable_sort(importance.columns, std::greater(),
                           [](const auto& c) { return c.rise.mean; });
  return importance;
}

}  // namespace pllf
