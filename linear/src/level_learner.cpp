#include "level_learner.hpp"

#include <optional>

#include "pllf/levels.hpp"
#include "pllf/linear.hpp"

namespace pllf {
namespace {

// The feature that is 1 in these rows and 0 in all the others.
std::optional<size_t> indicator_of(std::span<const size_t> rows, const Features& features) {
  const auto& x = features.values();
  for (size_t j = 0; j < x.cols(); ++j) {
    if (!std::ranges::all_of(rows, [&](size_t row) { return x(row, j) == 1; })) continue;
    size_t set = 0;
    for (size_t row = 0; row < x.rows() && set <= rows.size(); ++row) set += x(row, j) != 0 ? 1 : 0;
    if (set == rows.size()) return j;
  }
  return std::nullopt;
}

}  // namespace

bool LevelLearner::suits(const Dataset& data) {
  return std::ranges::all_of(rows_by_item(data), [&](const auto& rows) {
    return rows.empty() || indicator_of(rows, data.features);
  });
}

std::unique_ptr<Model> LevelLearner::fit(const Features& features, const Objective& objective,
                                         const FitOptions& options) const {
  require(options.start.empty(), "the items' levels cannot add to another model");
  const Levels levels(objective);
  auto model = std::make_unique<LinearModel>();
  model->intercepts = levels.overall;
  model->coefficients = {levels.overall.size(), features.cols()};
  model->fills.resize(features.cols());
  const auto rows = rows_by_item(objective.data());
  for (size_t item = 0; item < rows.size(); ++item) {
    if (levels.effects[item] == 0) continue;
    const auto column = indicator_of(rows[item], features);
    require(column.has_value(), "the items' levels need the item to be a feature");
    model->coefficients[*column] = levels.effects[item];
  }
  return model;
}

std::unique_ptr<Model> LevelLearner::load(const std::filesystem::path& file) const {
  return LinearLearner().load(file);
}

}  // namespace pllf
