#pragma once

#include <optional>
#include <span>
#include <string>

#include "pllf/validation.hpp"
#include "synthetic.hpp"

namespace pllf::experiments {

/// One setting's reductions in regret, in percent.
struct Bar {
  PaperSetting setting;
  Estimate ours;
  double floor;
};

/// An SVG chart of settings that are sorted by noise ratio and then by features.
std::string draw_figure(const std::string& title, std::span<const Bar> bars,
                        std::optional<double> claim);

}  // namespace pllf::experiments
