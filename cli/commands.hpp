#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "pllf/training_job.hpp"

namespace pllf::cli {

/// The command line. Each command reads the members that it has options for.
struct Arguments {
  std::string table, folder, out;
  Spelling spelling;
  Layout layout;
  ProblemSpec problem;
  int threads = 0;

  Choices choices;
  std::string recipe;
  std::optional<std::uint64_t> seed;

  bool verbose = false;

  std::string baseline;
  bool json = false;
  bool force = false;
};

void tune(const Arguments& arguments);
void predict(const Arguments& arguments);
void decide(const Arguments& arguments);
void evaluate(const Arguments& arguments);

}  // namespace pllf::cli
