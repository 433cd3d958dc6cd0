#pragma once

#include <string>

#include "pllf/training_job.hpp"

namespace pllf::cli {

/// `report.html`, for a model of the table of this name.
std::string report_page(const History& history, const Outcome& outcome,
                        const std::filesystem::path& table);

}  // namespace pllf::cli
