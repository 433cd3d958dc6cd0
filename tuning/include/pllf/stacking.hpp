#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "pllf/learner.hpp"
#include "pllf/link.hpp"

/// The long view of a wide table. It has a row for each item of each decision, so that one model
/// learns from all the items. Labels and predictions lie in the same order in both views.
namespace pllf {

/// How a wide table's features are stacked, as learned from training rows.
struct Stacking {
  struct Family {
    std::vector<size_t> features;          ///< One for each item.
    std::optional<SoftLog> log;            ///< Of all the items together.
    std::vector<double> means, mean_logs;  ///< Per item.
  };

  /// Without any family if the training rows have none, or the view would be too large.
  static Stacking fit(const Dataset& training, const Features& features);
  /// `shared` has the features that belong to no family. A row gets those, its item's own, and what
  /// is usual for the item.
  Matrix<float> apply(const Features& features, const Matrix<float>& shared, bool logs,
                      bool indicators) const;

  /// About the most features that a row has, for a wide table with this many.
  size_t width(size_t features) const;

  std::vector<Family> families;
  std::vector<double> label_means, label_spreads;  ///< Per item.
};

/// A model of the long view, as one of the wide table: each item's level plus the model of its row.
class StackedModel final : public Model {
 public:
  StackedModel(std::shared_ptr<const Model> of_rows, std::vector<double> item_levels)
      : model(std::move(of_rows)), levels(std::move(item_levels)) {}

  /// `features` are of the long view.
  Matrix<double> predict(const Features& features) const override;

  std::shared_ptr<const Model> model;
  std::vector<double> levels;
};

/// As `Learner::fit`, for features of the long view and an objective on the wide table.
std::unique_ptr<Model> fit_stacked(const Learner& learner, const Features& features,
                                   const Objective& objective, FitOptions options);

}  // namespace pllf
