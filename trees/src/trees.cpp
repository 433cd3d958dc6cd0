#include "pllf/trees.hpp"

#include <cmath>
#include <utility>

#include "grower.hpp"
#include "tree_model.hpp"

namespace pllf {
namespace {

// Shown at each stage. Asked about the same rows again, it adds only the trees that are new.
class GrowingModel final : public Model {
 public:
  explicit GrowingModel(const trees::TreeModel& model) : model_(&model) {}

  Matrix<double> predict(const Features& features) const override {
    const std::scoped_lock lock(mutex_);
    if (&features.values() == &rows_.values()) {
      add_trees(std::span(model_->trees).subspan(counted_), features.values(), sums_);
    } else {
      sums_ = model_->predict(features);
      rows_ = features;
    }
    counted_ = model_->trees.size();
    return sums_;
  }

 private:
  const trees::TreeModel* model_;
  mutable std::mutex mutex_;
  mutable Features rows_;
  mutable Matrix<double> sums_;
  mutable size_t counted_ = 0;
};

}  // namespace

TreeLearner::TreeLearner(TreeOptions options, std::string name)
    : options_(options), name_(std::move(name)) {
  require(std::min({options.rounds, options.trees, options.depth, options.leaf, options.draws}) > 0,
          "the trees' rounds, number, depth, leaf and draws must be at least 1");
  require(options.stages > 0 && options.stages <= std::min<size_t>(options.rounds, 32),
          "the trees' stages must be from 1 to 32, and no more than their rounds");
  for (const double share : {options.rate, options.rows, options.columns}) {
    require(share > 0 && share <= 1,
            "the trees' rate, rows and columns must be above 0 and at most 1");
  }
  require(options.lambda >= 0 && options.lambda < 1e30,
          "the trees' lambda must be finite and 0 or more");
}

std::unique_ptr<Model> TreeLearner::fit(const Features& features, const Objective& objective,
                                        const FitOptions& options) const {
  StartingPoint origin(features, objective, options);
  require(features.cols() > 0, "trees need at least one feature");
  auto model = std::make_unique<trees::TreeModel>();
  model->inputs = features.cols();
  model->constant = origin.constant;
  const GrowingModel shown(*model);

  const size_t each = (options_.trees + options.averaged - 1) / options.averaged;
  trees::Grower grower(features, origin.unit, options_);
  ObjectiveDerivatives differentiate;
  std::vector<float> gradient(origin.predictions.size());
  std::vector<float> hessian(gradient.size());
  Random random(options.seed);
  for (size_t round = 1, stage = 0; round <= options_.rounds; ++round) {
    differentiate(objective, origin.predictions, random.bits(), {gradient, hessian}, origin.unit);
    for (size_t k = 0; k < each && !options.stop.stop_requested(); ++k) {
      model->trees.push_back(
          grower.grow({gradient, hessian}, options_.rate / static_cast<double>(each), random));
    }
    if (options.stop.stop_requested()) break;
    if (round == end_of_stage(stage, options_.stages, options_.rounds)) {
      if ((options.checkpoint && !options.checkpoint(shown)) || ++stage == options_.stages) break;
    }
    add_trees(std::span(model->trees).last(each), features.values(), origin.predictions);
  }
  return model;
}

std::unique_ptr<Model> TreeLearner::load(const std::filesystem::path& file) const {
  return trees::TreeModel::read(file);
}

}  // namespace pllf
