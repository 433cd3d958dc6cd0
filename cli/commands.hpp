#pragma once

#include <optional>
#include <string>

#include "pllf/job_options.hpp"

namespace pllf::cli {

/// The command line. Each command reads the members that it has options for.
struct Arguments {
  void (*command)(const Arguments&) = nullptr;
  JobOptions job;
  std::string table, folder, out, recipe, baseline;
  bool verbose = false, json = false, force = false;
};

/// Fills in the arguments, or returns the exit status after showing the help or a fault.
std::optional<int> parse(int argc, char** argv, Arguments& arguments);

void tune(const Arguments& arguments);
void predict(const Arguments& arguments);
void decide(const Arguments& arguments);
void evaluate(const Arguments& arguments);

}  // namespace pllf::cli
