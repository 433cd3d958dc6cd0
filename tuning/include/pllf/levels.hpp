#pragma once

#include <vector>

#include "pllf/learner.hpp"

namespace pllf {

/// What is usual for each item, whatever the features: its best constant under a squared or a
/// piecewise loss. An item of a long table that has few rows is drawn towards the level of all.
class Levels {
 public:
  explicit Levels(const Objective& objective);

  /// [rows, targets]
  Matrix<double> predict(const Dataset& rows) const;

  std::vector<double> overall;  ///< Per target.
  std::vector<double> effects;  ///< Per item of a long table, what it adds to that.
};

/// Fits `Levels` as a `LinearModel`, which knows a long table's items by their indicators.
class LevelLearner final : public Learner {
 public:
  /// Whether every item of a long table has an indicator among the features.
  static bool suits(const Dataset& data);

  std::unique_ptr<Model> fit(const Features& features, const Objective& objective,
                             const FitOptions& options = {}) const override;
  std::string name() const override { return "levels"; }
  std::unique_ptr<Model> load(const std::filesystem::path& file) const override;
};

}  // namespace pllf
