#pragma once

#include "pllf/learner.hpp"

namespace pllf {

/// Fits `Levels` as a `LinearModel`, which knows a long table's items by their indicators, or
/// else as a table by their places.
class LevelLearner final : public Learner {
 public:
  /// Whether every item of a long table can be told from the features.
  static bool suits(const Dataset& data);

  std::unique_ptr<Model> fit(const Features& features, const Objective& objective,
                             const FitOptions& options = {}) const override;
  std::string name() const override { return "levels"; }
  std::string title() const override { return "each item's usual level"; }
  std::unique_ptr<Model> load(const std::filesystem::path& file) const override;
};

}  // namespace pllf
