#pragma once

#include "pllf/schema.hpp"

namespace pllf {

/// Sets `FeatureCoding::trend_limit` of each time along which the training labels rise or fall
/// steadily. A model finds some slope in any series, and one that only wanders must not be followed
/// into the future. The training rows' features stay as they are.
void extend_steady_trends(Schema& schema, const Dataset& training);

}  // namespace pllf
