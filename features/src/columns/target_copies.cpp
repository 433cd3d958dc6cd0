#include "pllf/target_copies.hpp"

#include <cmath>
#include <utility>

namespace pllf {
namespace {

// The share of the target's variance that a line through the feature leaves, in about `most` rows.
// Where both are constant it is not known.
std::optional<double> unexplained(const Dataset& data, size_t feature, size_t target, size_t most) {
  double count = 0;
  double mean_x = 0;
  double mean_y = 0;
  double xx = 0;
  double yy = 0;
  double xy = 0;
  for (size_t row = 0; row < data.rows(); row += data.rows() / most + 1) {
    const double dx = data.features.values()(row, feature) - mean_x;
    const double dy = data.labels(row, target) - mean_y;
    if (std::isnan(dx + dy)) continue;
    const double share = 1 / ++count;
    mean_x += share * dx;
    mean_y += share * dy;
    xx += (1 - share) * dx * dx;
    yy += (1 - share) * dy * dy;
    xy += (1 - share) * dx * dy;
  }
  if (count < kFewestDecisions / 2.0 || (xx == 0 && yy == 0)) return std::nullopt;
  return xx * yy > 0 ? 1 - xy * xy / (xx * yy) : 1;
}

// A few rows rule out nearly every pair.
bool repeats(const Dataset& data, size_t feature, size_t target) {
  return unexplained(data, feature, target, 24).value_or(0) < 0.1 &&
         unexplained(data, feature, target, 500).value_or(0) < 0.01 &&
         unexplained(data, feature, target, 20'000).value_or(1) < 5e-4;
}

}  // namespace

std::vector<std::string> copies_of_targets(const Schema& schema, const Dataset& data) {
  constexpr size_t kMostWarnings = 5;
  std::vector<std::string> warnings;
  size_t end = 0;
  for (const FeatureCoding& coding : schema.features) {
    const size_t feature = std::exchange(end, end + coding.feature_names().size());
    if (coding.kind != ColumnKind::number || coding.range[0] == coding.range[1]) continue;
    for (size_t t = 0; t < data.targets() && warnings.size() < kMostWarnings; ++t) {
      if (!repeats(data, feature, t)) continue;
      warnings.push_back(concat("Left in \"", coding.column, "\", but it repeats the target \"",
                                schema.targets[t],
                                "\"; unless it is known before deciding, the regret is too good to "
                                "be true, so --ignore it."));
      break;
    }
  }
  return warnings;
}

}  // namespace pllf
