#pragma once

#include "pllf/learner.hpp"

namespace pllf::xgb {

struct BoostingOptions {
  int rounds = 100;
  /// XGBoost's own, such as `eta` and `max_depth`. `lambda` and `min_child_weight` count rows of
  /// average curvature; `alpha`, `gamma` and `max_delta_step` are in units of the labels' mean
  /// absolute deviation.
  Parameters parameters = {};
  std::string device = "cpu";  ///< Or cuda. It is no part of a recipe.
};

/// Boosted trees, on one thread per fit. Its stages are rounds, and its models save as stock
/// XGBoost JSON files.
class BoostedLearner final : public Learner {
 public:
  /// Throws `Error` for a parameter that would have no effect, or a device that is not there.
  explicit BoostedLearner(BoostingOptions options = {});
  /// The inverse of `parameters()`.
  static BoostingOptions options_from(Parameters parameters);

  std::unique_ptr<Model> fit(const Features& features, const pllf::Objective& objective,
                             const FitOptions& options = {}) const override;
  bool splits() const override { return true; }
  std::string name() const override { return "xgboost"; }
  Parameters parameters() const override;
  std::unique_ptr<Model> load(const std::filesystem::path& file) const override;

 private:
  BoostingOptions options_;
};

}  // namespace pllf::xgb
