#include "pllf/xgb/learner.hpp"

#include <fstream>
#include <mutex>
#include <nlohmann/json.hpp>
#include <utility>

#include "interface.hpp"
#include "pllf/random.hpp"

namespace pllf::xgb {
namespace {

// Parameters take effect at the first query. Without one, the first round would start an OpenMP
// thread on every core, and those would spin beside the other fits.
void settle(BoosterHandle booster) {
  int trained = 0;
  check(XGBoosterBoostedRounds(booster, &trained));
}

// XGBoost falls back on the processor with only a warning.
void require_device(const std::string& device) {
  if (device == "cpu") return;
  const auto probe =
      make_booster(nullptr, {{"num_feature", "1"}, {"verbosity", "0"}, {"device", device}});
  const auto used =
      nlohmann::json::parse(configuration(probe.get()))["learner"]["generic_param"]["device"];
  require(used != "cpu", "XGBoost cannot train on \"", device,
          "\": it was built without CUDA or finds no such GPU; use the device cpu");
}

// XGBoost at most warns of a parameter that it does not use.
void require_effect(const Parameters& parameters) {
  const auto probe = make_booster(nullptr, {{"num_feature", "1"}, {"nthread", "1"}});
  const auto known = configuration(probe.get());
  const auto trees = nlohmann::json::parse(known)["learner"]["gradient_booster"];
  const auto among = [](const std::string& name, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
  };
  for (const auto& [name, value] : parameters) {
    require(!among(name, {"objective", "base_score", "num_target", "booster", "seed",
                          "random_state", "seed_per_iteration", "device"}),
            "the boosted learner sets XGBoost's \"", name, "\" itself");
    require(name != "tree_method" || value != "approx",
            "tree_method=approx leaves state in the matrices that fits share; use hist");
    require(known.find('"' + name + "\":") != std::string::npos, "XGBoost has no parameter \"",
            name, '"');
    const auto in = [&](const nlohmann::json& part) { return part.contains(name); };
    const bool used = among(name, {"tree_method", "num_parallel_tree", "multi_strategy", "nthread",
                                   "max_cached_hist_node"}) ||
                      in(trees.at("tree_train_param")) ||
                      in(trees.value("dart_train_param", nlohmann::json()));
    require(used && !among(name, {"refresh_leaf", "max_cat_threshold", "max_cat_to_onehot"}),
            "the boosted learner has no use for XGBoost's \"", name,
            "\", as it grows new trees on numbers under a loss of its own; leave it out");
  }
  for (const auto& [name, alias] : {std::pair{"eta", "learning_rate"},
                                    {"lambda", "reg_lambda"},
                                    {"alpha", "reg_alpha"},
                                    {"gamma", "min_split_loss"}}) {
    require(!parameters.contains(name) || !parameters.contains(alias), "\"", name, "\" and \"",
            alias, "\" are one parameter of XGBoost; give only one of them");
  }
}

// The DMatrix copies of one set of features. A copy serves one fit at a time and keeps its
// histogram index from one fit to the next.
class MatrixPool {
 public:
  explicit MatrixPool(const Features& features) : values_(&features.values()) {}

  std::shared_ptr<void> borrow() const {
    std::unique_lock lock(mutex_);
    DMatrix matrix;
    if (!idle_.empty()) {
      matrix = std::move(idle_.back());
      idle_.pop_back();
    }
    lock.unlock();
    if (!matrix) matrix = make_matrix(*values_);
    return {matrix.release(), [this](void* handle) {
              const std::scoped_lock returning(mutex_);
              idle_.emplace_back(handle);
            }};
  }

 private:
  const Matrix<float>* values_;
  mutable std::mutex mutex_;
  mutable std::vector<DMatrix> idle_;
};

// prediction = constant + unit * margin. Training in such units keeps XGBoost's floats and fixed
// thresholds clear of the labels' level and scale; saving folds them into the booster.
class BoostedModel final : public Model {
 public:
  BoostedModel(Booster booster, std::vector<double> constant, std::vector<double> unit)
      : booster_(std::move(booster)), constant_(std::move(constant)), unit_(std::move(unit)) {}

  BoosterHandle booster() const { return booster_.get(); }
  // A finished model predicts from the caller's memory, on the processor.
  void finish() {
    growing_ = false;
    set_parameters(booster(), {{"device", "cpu"}});
    settle(booster());
  }

  Matrix<double> predict(const Features& features) const override {
    bst_ulong cols = 0;
    check(XGBoosterGetNumFeature(booster(), &cols));
    require(features.cols() == cols, "the model takes ", cols, " features, not ", features.cols());
    Matrix<double> predictions(features.rows(), unit_.size());
    if (predictions.empty()) return predictions;
    const float* values = nullptr;
    if (growing_) {  // The booster caches a DMatrix's predictions, and adds only its new trees.
      values = margins(booster(), features.derived<MatrixPool>().borrow().get()).data();
    } else {
      const bst_ulong* shape = nullptr;
      bst_ulong dimensions = 0;
      check(XGBoosterPredictFromDense(
          booster(), array_interface(features.values().data(), features.rows(), cols).c_str(),
          R"({"type":1,"training":false,"iteration_begin":0,"iteration_end":0,)"
          R"("strict_shape":true,"missing":NaN})",
          nullptr, &shape, &dimensions, &values));
    }
    for (size_t row = 0, i = 0; row < predictions.rows(); ++row) {
      for (size_t t = 0; t < unit_.size(); ++t, ++i) {
        predictions[i] = constant_[t] + unit_[t] * values[i];
      }
    }
    return predictions;
  }

  std::filesystem::path save(const std::filesystem::path& stem) const override {
    // XGBoost's reader wants floats to stay floats, in text as short as theirs.
    using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t,
                                      std::uint64_t, float>;
    bst_ulong length = 0;
    const char* text = nullptr;
    check(XGBoosterSaveModelToBuffer(booster(), R"({"format":"json"})", &length, &text));
    auto json = Json::parse(text, text + length);

    auto& base_score = json["learner"]["learner_model_param"]["base_score"];
    const std::vector<float> margin = Json::parse(base_score.get<std::string>());
    std::vector<float> constant(constant_.size());
    for (size_t t = 0; t < constant.size(); ++t) {
      constant[t] = static_cast<float>(constant_[t] + unit_[t] * margin.at(t));
    }
    base_score = "[" + to_text(constant) + "]";

    auto& model = json["learner"]["gradient_booster"].at("model");
    const auto scale = [&](Json& value, size_t t) { value = value.get<double>() * unit_[t]; };
    for (size_t k = 0; k < model.at("trees").size(); ++k) {
      auto& tree = model["trees"][k];
      const size_t width = tree.contains("leaf_weights") ? unit_.size() : 1;
      const size_t first = model["tree_info"][k];
      for (const char* key : {"base_weights", "leaf_weights"}) {
        if (!tree.contains(key)) continue;
        for (size_t i = 0; i < tree[key].size(); ++i) scale(tree[key][i], first + i % width);
      }
      for (size_t i = 0; width == 1 && i < tree["left_children"].size(); ++i) {
        if (tree["left_children"][i] == -1) scale(tree["split_conditions"][i], first);
      }
    }

    const auto path = std::filesystem::path(stem) += ".xgboost.json";
    std::ofstream file(path);
    require((file << json << std::flush).good(), "cannot write ", path);
    return path;
  }

 private:
  Booster booster_;
  std::vector<double> constant_, unit_;
  bool growing_ = true;
};

}  // namespace

BoostedLearner::BoostedLearner(BoostingOptions options) : options_(std::move(options)) {
  require(options_.rounds > 0, "boosting needs at least one round");
  require_device(options_.device);
  require_effect(options_.parameters);
}

BoostingOptions BoostedLearner::options_from(Parameters parameters) {
  BoostingOptions options;
  if (const auto rounds = parameters.extract("rounds")) {
    require(from_text(rounds.mapped(), options.rounds), "the parameter rounds cannot be \"",
            rounds.mapped(), '"');
  }
  options.parameters = std::move(parameters);
  return options;
}

Parameters BoostedLearner::parameters() const {
  Parameters all = options_.parameters;
  all["rounds"] = to_text(options_.rounds);
  return all;
}

std::unique_ptr<Model> BoostedLearner::fit(const Features& features,
                                           const pllf::Objective& objective,
                                           const FitOptions& options) const {
  const StartingPoint origin(features, objective, options);
  require(features.cols() > 0, "boosted trees need at least one feature");
  const size_t targets = origin.unit.size();
  Random random(options.seed);
  Parameters parameters = options_.parameters;
  parameters.insert({{"nthread", "1"},
                     {"tree_method", "hist"},
                     {"device", options_.device},
                     {"base_score", "0"},
                     {"num_target", to_text(targets)},
                     {"seed", to_text(random.bits() >> 33U)},
                     {"seed_per_iteration", "true"}});
  const auto matrix = features.derived<MatrixPool>().borrow();
  auto model = std::make_unique<BoostedModel>(make_booster(matrix.get(), parameters),
                                              origin.constant, origin.unit);
  settle(model->booster());
  Matrix<double> predictions = origin.predictions;
  ObjectiveDerivatives differentiate;
  std::vector<float> gradient(predictions.size());
  std::vector<float> hessian(predictions.size());
  for (int round = 1; round <= options_.rounds; ++round) {
    differentiate(objective, predictions, random.bits(), {gradient, hessian}, origin.unit);
    boost(model->booster(), matrix.get(), round - 1, targets, {gradient, hessian});
    const bool shown = options.checkpoint && is_checkpoint(round, options_.rounds);
    if ((shown && !options.checkpoint(*model)) || options.stop.stop_requested()) break;
    const auto margin = margins(model->booster(), matrix.get(), true);
    for (size_t t = 0; t < targets; ++t) {
      for (size_t i = t; i < margin.size(); i += targets) {
        predictions[i] = origin.predictions[i] + origin.unit[t] * margin[i];
      }
    }
  }
  model->finish();
  return model;
}

std::unique_ptr<Model> BoostedLearner::load(const std::filesystem::path& file) const {
  // On one thread from the start: waking others takes longer than reading the trees.
  auto booster = make_booster(nullptr, {{"nthread", "1"}, {"num_feature", "1"}});
  settle(booster.get());
  check(XGBoosterLoadModel(booster.get(), file.c_str()));
  set_parameters(booster.get(), {{"nthread", "1"}});
  const std::string count = nlohmann::json::parse(
      configuration(booster.get()))["learner"]["learner_model_param"]["num_target"];
  const size_t targets = std::stoul(count);
  auto model = std::make_unique<BoostedModel>(std::move(booster), std::vector(targets, 0.0),
                                              std::vector(targets, 1.0));
  model->finish();
  return model;
}

}  // namespace pllf::xgb
