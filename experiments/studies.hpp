#pragma once

#include <filesystem>
#include <vector>

/// Each study prints a Markdown table. docs/results.md describes them.
namespace pllf::experiments {

using Folders = std::vector<std::filesystem::path>;

// From Xu, Mou, Liu, Xu and Zhang, "Geometric Identification in Predict-Then-Optimize Learning".
void study_rates();
void study_identification(size_t seeds);
/// A case folder for each application; an empty one is replaced by generated data.
struct Applications {
  std::filesystem::path portfolio, top_k, storage;
};
void study_methods(const Applications& applications, size_t seeds);

// Of the default search.
void study_ablation(const Folders& cases, size_t seeds);
void study_slopes(const Folders& cases, size_t seeds);
void study_restraint(size_t seeds);

/// Prints, as JSON, SPO+'s values and gradients at random predictions for a case's first decisions.
void print_spo_plus(const std::filesystem::path& folder);

}  // namespace pllf::experiments
