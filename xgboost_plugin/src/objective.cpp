#include "pllf/xgb/objective.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "interface.hpp"
#include "pllf/piecewise.hpp"

namespace pllf::xgb {
namespace {

using nlohmann::json;

std::span<const float> field(DMatrixHandle matrix, const char* name) {
  bst_ulong size = 0;
  const float* values = nullptr;
  check(XGDMatrixGetFloatInfo(matrix, name, &size, &values));
  return {values, size};
}

AllReduce cluster_sum() {
  if (XGCommunicatorIsDistributed() == 0) return {};
  return [](std::span<double> sums) {
    constexpr int kDouble = 2;  // XGBoost's ArrayInterfaceHandler::kF8
    constexpr int kSum = 2;
    check(XGCommunicatorAllreduce(sums.data(), sums.size(), kDouble, kSum));
  };
}

void start_booster(BoosterHandle booster, DMatrixHandle matrix, const pllf::Objective& objective) {
  set_parameters(booster, {{"num_target", to_text(objective.data().targets())}});
  const auto learner = json::parse(configuration(booster)).at("learner");
  const std::string link = learner.at("objective").at("name");
  require(link.ends_with("error") && link.starts_with("reg:"), "the booster's objective \"", link,
          "\" would transform its predictions; leave `objective` unset");
  const bool chosen = learner.at("learner_model_param").at("boost_from_average") == "0";
  if (chosen || !field(matrix, "base_margin").empty()) return;
  const auto constant = objective.constant({}, cluster_sum());
  const std::vector<float> floats(constant.begin(), constant.end());
  set_parameters(booster, {{"base_score", "[" + to_text(floats) + "]"}});
}

// XGBoost makes no split that gains less than 1e-6, whatever the labels' units. For small labels
// the gradient is therefore given in a larger unit, and for that round the parameters change so
// that the same trees come out.
class SmallUnit {
 public:
  SmallUnit(BoosterHandle booster, double typical) : booster_(booster) {
    if (typical > 0.1) return;
    auto trees = json::parse(configuration(booster)).at("learner").at("gradient_booster");
    if (trees.contains("gbtree")) trees = json(trees["gbtree"]);
    if (!trees.contains("tree_train_param")) return;
    unit_ = std::exp2(std::floor(std::log2(typical)));
    const std::map<std::string, int> powers{
        {"eta", 1},    {"learning_rate", 1}, {"gamma", -2},         {"min_split_loss", -2},
        {"alpha", -1}, {"reg_alpha", -1},    {"max_delta_step", -1}};
    Parameters scaled;
    for (const auto& [name, power] : powers) {
      original_[name] = trees["tree_train_param"].at(name);
      double value = 0;
      from_text(original_[name], value);
      scaled[name] = to_text(static_cast<float>(value * std::pow(unit_, power)));
    }
    set_parameters(booster, scaled);
  }
  SmallUnit(const SmallUnit&) = delete;
  SmallUnit& operator=(const SmallUnit&) = delete;
  ~SmallUnit() {
    for (const auto& [name, value] : original_) {
      XGBoosterSetParam(booster_, name.c_str(), value.c_str());
    }
  }

  double unit() const { return unit_; }

 private:
  BoosterHandle booster_;
  double unit_ = 1;
  Parameters original_;
};

// Read afresh each time, since they may have changed.
Batch<float> labels_and_weights(DMatrixHandle matrix) {
  bst_ulong rows = 0;
  check(XGDMatrixNumRow(matrix, &rows));
  const auto labels = field(matrix, "label");
  require(!labels.empty(), "the matrix has no labels");
  return {.labels = labels, .targets = labels.size() / rows, .weights = field(matrix, "weight")};
}

}  // namespace

void Objective::with_objective(DMatrixHandle matrix,
                               const std::function<void(const pllf::Objective&)>& use) const {
  if (bound_ == nullptr) {
    const Dataset data = labels_of(labels_and_weights(matrix));
    use(PiecewiseLoss(data, losses_, cluster_sum()));
    return;
  }
  bst_ulong rows = 0;
  check(XGDMatrixNumRow(matrix, &rows));
  require(rows == bound_->data().rows(), "the matrix has ", rows,
          " rows, but the objective's data has ", bound_->data().rows());
  use(*bound_);
}

void Objective::update(BoosterHandle booster, DMatrixHandle matrix, int round) const {
  int trained = 0;
  check(XGBoosterBoostedRounds(booster, &trained));
  if (trained == 0) {
    with_objective(matrix, [&](auto& objective) { start_booster(booster, matrix, objective); });
  }

  const auto predictions = margins(booster, matrix, true);
  const auto storage = std::make_unique_for_overwrite<float[]>(2 * predictions.size());  // NOLINT
  const TreeDerivatives derivatives{{storage.get(), predictions.size()},
                                    {storage.get() + predictions.size(), predictions.size()}};
  std::vector<double> smoothing;
  if (bound_ == nullptr) {
    auto batch = labels_and_weights(matrix);
    batch.predictions = predictions;
    smoothing = differentiate(losses_, batch, derivatives, cluster_sum());
  } else {
    with_objective(matrix, [&](auto& objective) {
      const std::vector<double> values(predictions.begin(), predictions.end());
      smoothing = ObjectiveDerivatives()(objective, values, round, derivatives, {}, cluster_sum());
    });
  }

  double smallest = 1;
  for (const double typical : smoothing) {
    if (typical > 1e-18) smallest = std::min(smallest, typical);
  }
  const SmallUnit small(booster, smallest);
  if (small.unit() != 1) {
    for (float& gradient : derivatives.gradient) gradient *= static_cast<float>(1 / small.unit());
  }
  boost(booster, matrix, round, smoothing.size(), derivatives);
}

double Objective::evaluate(BoosterHandle booster, DMatrixHandle matrix) const {
  double mean = 0;
  with_objective(matrix, [&](auto& objective) {
    const auto values = margins(booster, matrix);
    mean = mean_loss(objective, std::vector<double>(values.begin(), values.end()), cluster_sum());
  });
  return mean;
}

}  // namespace pllf::xgb
