#include "level_learner.hpp"

#include <cmath>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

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

using RowsByItem = std::vector<std::vector<size_t>>;

bool has_indicators(const RowsByItem& items, const Features& features) {
  return std::ranges::all_of(
      items, [&](const auto& rows) { return rows.empty() || indicator_of(rows, features); });
}

// The feature that has one value for each item, and rises from item to item, as its place does.
std::optional<size_t> key_of(const RowsByItem& items, const Features& features) {
  const auto& x = features.values();
  for (size_t j = 0; j < x.cols(); ++j) {
    float last = -1;
    const auto own = [&](const std::vector<size_t>& rows) {
      if (rows.empty()) return true;
      const float value = x(rows[0], j);
      return std::exchange(last, value) < value && value < 1 &&
             std::ranges::all_of(rows, [&](size_t row) { return x(row, j) == value; });
    };
    if (std::ranges::all_of(items, own)) return j;
  }
  return std::nullopt;
}

// For items that are too many to have an indicator each.
class LevelTable final : public Model {
 public:
  Matrix<double> predict(const Features& features) const override {
    require(key < features.cols(), "the model needs feature ", key, ", but there are ",
            features.cols());
    Matrix<double> values(features.rows(), 1);
    for (size_t row = 0; row < values.rows(); ++row) {
      const float item = features.values()(row, key);
      const auto found = std::isnan(item) ? effects.end() : effects.find(item);
      values[row] = overall + (found == effects.end() ? 0 : found->second);
    }
    return values;
  }

  std::filesystem::path save(const std::filesystem::path& stem) const override {
    const auto path = std::filesystem::path(stem) += ".levels.json";
    std::ofstream file(path);
    const nlohmann::json json{{"key", key}, {"overall", overall}, {"effects", effects}};
    require((file << json << std::flush).good(), "cannot write ", path);
    return path;
  }

  size_t key = 0;
  double overall = 0;
  std::map<float, double> effects;
};

}  // namespace

bool LevelLearner::suits(const Dataset& data) {
  const auto items = rows_by_item(data);
  return has_indicators(items, data.features) || key_of(items, data.features);
}

std::unique_ptr<Model> LevelLearner::fit(const Features& features, const Objective& objective,
                                         const FitOptions& options) const {
  require(options.start.empty(), "the items' levels cannot add to another model");
  const Levels levels(objective);
  const auto rows = rows_by_item(objective.data());
  if (!has_indicators(rows, features)) {
    const auto key = key_of(rows, features);
    require(key.has_value(), "the items' levels need the item to be a feature");
    auto table = std::make_unique<LevelTable>();
    table->key = *key;
    table->overall = levels.overall[0];
    for (size_t item = 0; item < rows.size(); ++item) {
      if (!rows[item].empty()) {
        table->effects[features.values()(rows[item][0], *key)] = levels.effects[item];
      }
    }
    return table;
  }
  auto model = std::make_unique<LinearModel>();
  model->intercepts = levels.overall;
  model->coefficients = {levels.overall.size(), features.cols()};
  model->fills.resize(features.cols());
  for (size_t item = 0; item < rows.size(); ++item) {
    if (levels.effects[item] == 0) continue;
    model->coefficients[indicator_of(rows[item], features).value()] = levels.effects[item];
  }
  return model;
}

std::unique_ptr<Model> LevelLearner::load(const std::filesystem::path& file) const {
  if (file.stem().extension() != ".levels") return LinearLearner().load(file);
  try {
    const auto json = nlohmann::json::parse(std::ifstream(file));
    auto table = std::make_unique<LevelTable>();
    json.at("key").get_to(table->key);
    json.at("overall").get_to(table->overall);
    json.at("effects").get_to(table->effects);
    return table;
  } catch (const std::exception& error) {
    fail(file, " is not a table of levels: ", error.what());
  }
}

}  // namespace pllf
