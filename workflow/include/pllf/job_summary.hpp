#pragma once

#include "pllf/training_table.hpp"

/// What was understood of the table and the options, in plain words, so that a slip shows at once.
namespace pllf {

/// The targets, the decision, the features, the `validation` and what was left out.
std::string summarise_job(const TrainingTable& training, std::span<const size_t> outliers,
                          const std::string& validation);
/// How the default search's folds were cut, or the paper's three parts.
std::string summarise_folds(const TrainingTable& training, size_t count, size_t gap, bool given);
std::string summarise_paper_splits(const TrainingTable& training);

}  // namespace pllf
