#include "pllf/target_copies.hpp"

#include <cmath>
#include <utility>

#include "pllf/line_fit.hpp"

namespace pllf {
namespace {

// The share of the target's variance that a line through the feature leaves, in about `most` rows.
// Where both are constant it is not known.
std::optional<double> unexplained(const Dataset& data, size_t feature, size_t target, size_t most) {
  LineFit line;
  for (size_t row = 0; row < data.rows(); row += data.rows() / most + 1) {
    const double x = data.features.values()(row, feature);
    const double y = data.labels(row, target);
    if (!std::isnan(x + y)) line.add(x, y);
  }
  if (line.count < kFewestDecisions / 2.0 || (line.xx == 0 && line.yy == 0)) return std::nullopt;
  return line.unexplained();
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
