#pragma once

#include "pllf/trained_model.hpp"

/// Fitting a recipe to new rows, with no search.
namespace pllf {

/// Throws `Error` if there are too few rows, or the recipe has no use for an option. It takes more
/// rows if it is `replacing` the model in that folder.
TrainedModel refit(const TrainingTable& training, RecipeFile recipe, const JobOptions& options,
                   const std::filesystem::path& replacing = {});

/// The same, whatever the rows.
TrainedModel fit_recipe(const TrainingTable& training, const RecipeFile& recipe,
                        const JobOptions& options);

}  // namespace pllf
