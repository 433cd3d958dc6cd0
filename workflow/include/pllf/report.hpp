#pragma once

#include <string>

#include "pllf/trained_model.hpp"

namespace pllf {

/// One page of HTML that needs no other file.
std::string report_page(const TrainingTable& training, const TrainedModel& trained);

}  // namespace pllf
