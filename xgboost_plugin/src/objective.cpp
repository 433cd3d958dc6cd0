#include "pllf/xgb/objective.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <string_view>

#include "binding.hpp"
#include "interface.hpp"
#include "pllf/piecewise.hpp"
#include "pllf/random.hpp"

namespace pllf::xgb {
namespace {

using nlohmann::json;

// One parameter of a configuration. Parsing all of it would take as long as a small round.
std::string_view setting(std::string_view config, const std::string& name) {
  const std::string key = '"' + name + R"(":")";
  const size_t found = config.find(key);
  require(found != std::string_view::npos, "XGBoost's configuration has no \"", name, '"');
  const auto rest = config.substr(found + key.size());
  return rest.substr(0, rest.find('"'));
}

void require_identity(std::string_view config) {
  const auto name = setting(config, "objective");
  require(name.starts_with("reg:") && (name.ends_with("error") || name == "reg:linear"),
          "the booster's objective \"", name,
          "\" would transform its predictions; leave `objective` unset, and to go on from such a "
          "model give its predictions to a new booster as `base_margin`");
}

// The C API goes by position alone.
void require_same_features(BoosterHandle booster, DMatrixHandle matrix) {
  const auto names = [](auto get, void* handle) {
    bst_ulong count = 0;
    const char** texts = nullptr;
    check(get(handle, "feature_name", &count, &texts));
    return std::vector<std::string>(texts, texts + count);
  };
  const auto trained = names(XGBoosterGetStrFeatureInfo, booster);
  const auto given = names(XGDMatrixGetStrFeatureInfo, matrix);
  for (size_t j = 0; j < std::min(trained.size(), given.size()); ++j) {
    require(trained[j] == given[j], "feature ", j, " of the matrix is \"", given[j],
            "\", but the booster's is \"", trained[j],
            "\"; give the columns in the booster's order");
  }
}

// XGBoost forgets an `updater` of the user's whenever other parameters are set without it.
Parameters own_updater(std::string_view config) {
  if (config.find(R"("specified_updater":true)") == std::string_view::npos) return {};
  return {{"updater", std::string(setting(config, "updater"))}};
}

void start_booster(BoosterHandle booster, DMatrixHandle matrix, const pllf::Objective& objective,
                   const AllReduce& cluster) {
  const auto config = configuration(booster);
  Parameters changes = own_updater(config);
  // One that only changes trees has set its own aside, and keeps their intercept.
  if (!changes.empty() &&
      (changes["updater"].starts_with("refresh") || changes["updater"].starts_with("prune"))) {
    return;
  }
  changes["num_target"] = to_text(objective.data().targets());
  const bool chosen = setting(config, "boost_from_average") == "0";
  if (!on_any_worker(chosen || !field(matrix, "base_margin").empty(), cluster)) {
    const auto constant = objective.constant({}, cluster);
    changes["base_score"] =
        "[" + to_text(std::vector<float>(constant.begin(), constant.end())) + "]";
  }
  set_parameters(booster, changes);
}

// The least, over the targets, of how far the labels typically lie from their mean.
template <class T>
double least_spread(std::span<const T> labels, size_t targets, const AllReduce& cluster) {
  const auto mean = [&](auto term) { return label_means<T>(labels, targets, {}, term, cluster); };
  const auto centres = mean([&](size_t i) { return labels[i]; });
  double least = 1;
  for (const double root :
       mean([&](size_t i) { return std::sqrt(std::abs(labels[i] - centres[i % targets])); })) {
    if (root > 1e-9) least = std::min(least, root * root);
  }
  return least;
}

// XGBoost makes no split that gains less than 1e-6, whatever the labels' units. For small labels
// both derivatives are therefore multiplied by one factor, which is the same in every round, and so
// for that round are the parameters that are measured in them.
class Magnified {
 public:
  Magnified(BoosterHandle booster, const std::string& config, double spread) : booster_(booster) {
    if (spread > 0.1) return;
    auto trees = json::parse(config).at("learner").at("gradient_booster");
    if (trees.contains("gbtree")) trees = json(trees["gbtree"]);
    if (!trees.contains("tree_train_param")) return;
    factor_ = std::exp2(std::min(-2 * std::floor(std::log2(spread)), 90.0));
    Parameters scaled = original_ = own_updater(config);
    for (const char* name : {"gamma", "min_split_loss", "alpha", "reg_alpha", "lambda",
                             "reg_lambda", "min_child_weight"}) {
      original_[name] = trees["tree_train_param"].at(name);
      double value = 0;
      from_text(original_[name], value);
      scaled[name] = to_text(static_cast<float>(value * factor_));
    }
    set_parameters(booster, scaled);
  }
  Magnified(const Magnified&) = delete;
  Magnified& operator=(const Magnified&) = delete;
  ~Magnified() {
    for (const auto& [name, value] : original_) {
      XGBoosterSetParam(booster_, name.c_str(), value.c_str());
    }
  }

  void apply(std::span<float> derivatives) const {
    if (factor_ == 1) return;
    for (float& one : derivatives) one *= static_cast<float>(factor_);
  }

 private:
  BoosterHandle booster_;
  double factor_ = 1;
  Parameters original_;
};

// Read afresh each time, since they may have changed.
Batch<float> labels_and_weights(DMatrixHandle matrix, const AllReduce& cluster) {
  const auto labels = field(matrix, "label");
  return {.labels = labels,
          .targets = count_targets(labels.size(), count_rows(matrix), cluster),
          .weights = field(matrix, "weight")};
}

}  // namespace

AllReduce cluster_sum() {
  if (XGCommunicatorIsDistributed() == 0) return {};
  return [](std::span<double> sums) {
    constexpr int kDouble = 2;  // XGBoost's ArrayInterfaceHandler::kF8
    constexpr int kSum = 2;
    check(XGCommunicatorAllreduce(sums.data(), sums.size(), kDouble, kSum));
  };
}

void require_no_link(BoosterHandle booster) { require_identity(configuration(booster)); }

Objective::Objective(const pllf::Objective& objective)
    : binding_(std::make_shared<const Binding>(objective)) {
  const Dataset& data = objective.data();
  const auto* piecewise = dynamic_cast<const PiecewiseLoss*>(&objective);
  const bool costs = !data.scales.empty() || !data.under.empty() || !data.over.empty();
  const bool gaps = std::ranges::any_of(data.labels, [](double y) { return std::isnan(y); });
  if (piecewise == nullptr || costs || gaps) return;  // A matrix cannot hold those.
  for (size_t t = 0; t < data.targets(); ++t) losses_.push_back(piecewise->loss(t));
}

void Objective::update(BoosterHandle booster, DMatrixHandle matrix, int round) const {
  const auto cluster = cluster_sum();
  Batch<float> batch;
  if (binding_) {
    binding_->require_own(matrix, cluster);
  } else {
    batch = labels_and_weights(matrix, cluster);
  }
  const size_t targets = binding_ ? binding_->objective().data().targets() : batch.targets;
  require_same_features(booster, matrix);
  int trained = 0;
  check(XGBoosterBoostedRounds(booster, &trained));
  const auto config = configuration(booster);
  require_identity(config);
  if (trained == 0 && binding_) {
    start_booster(booster, matrix, binding_->objective(), cluster);
  } else if (trained == 0) {
    const Dataset data = labels_of(batch);
    start_booster(booster, matrix, PiecewiseLoss(data, losses_, cluster), cluster);
  }

  batch.predictions = margins(booster, matrix, true);
  const size_t size = batch.predictions.size();
  const auto storage = std::make_unique_for_overwrite<float[]>(2 * size);  // NOLINT
  const TreeDerivatives derivatives{{storage.get(), size}, {storage.get() + size, size}};
  std::vector<double> smoothing;
  if (binding_) {
    // Not from `round`, which starts again when training goes on.
    std::int64_t seed = 0;
    from_text(setting(config, "seed"), seed);
    smoothing = differentiate(binding_->objective(), batch.predictions,
                              Random(seed, trained).bits(), derivatives, cluster);
  } else {
    smoothing = differentiate(losses_, batch, derivatives, cluster);
    count_far_rows(derivatives.hessian, targets, batch.weights, cluster);
  }

  double spread = 1;
  if (std::ranges::min(smoothing) < 1) {  // Otherwise the labels cannot be small.
    spread = binding_ ? least_spread<double>(binding_->objective().data().labels, targets, cluster)
                      : least_spread(batch.labels, targets, cluster);
  }
  const Magnified magnified(booster, config, spread);
  magnified.apply({storage.get(), 2 * size});
  boost(booster, matrix, round, targets, derivatives);
}

double Objective::evaluate(BoosterHandle booster, DMatrixHandle matrix) const {
  const auto cluster = cluster_sum();
  require_same_features(booster, matrix);
  const auto under = [&](const pllf::Objective& objective) {
    const auto values = predictions(booster, matrix);
    return mean_loss(objective, std::vector<double>(values.begin(), values.end()), cluster);
  };
  if (binding_) {
    const bool self_contained = !losses_.empty() && on_any_worker(has_real_labels(matrix), cluster);
    if (!self_contained) binding_->require_own(matrix, cluster);
    if (!self_contained || binding_->owns(matrix, cluster)) return under(binding_->objective());
  }
  const Dataset data = labels_of(labels_and_weights(matrix, cluster));
  return under(PiecewiseLoss(data, losses_, cluster));
}

}  // namespace pllf::xgb
