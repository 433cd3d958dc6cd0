#include "pllf/xgb/objective.hpp"

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "interface.hpp"
#include "pllf/piecewise.hpp"
#include "round.hpp"

namespace pllf::xgb {
namespace {

using nlohmann::json;

std::vector<double> field(DMatrixHandle matrix, const char* name) {
  bst_ulong size = 0;
  const float* values = nullptr;
  check(XGDMatrixGetFloatInfo(matrix, name, &size, &values));
  return {values, values + size};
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

std::vector<double> predictions(BoosterHandle booster, DMatrixHandle matrix, bool training) {
  const auto values = margins(booster, matrix, training);
  return {values.begin(), values.end()};
}

}  // namespace

// The objective on one matrix. Its labels are read afresh each time, since they may have changed.
class Objective::Binding {
 public:
  Binding(const Objective& owner, DMatrixHandle matrix) : objective_(owner.bound_) {
    bst_ulong rows = 0;
    check(XGDMatrixNumRow(matrix, &rows));
    if (objective_ != nullptr) {
      require(rows == objective_->data().rows(), "the matrix has ", rows,
              " rows, but the objective's data has ", objective_->data().rows());
      return;
    }
    auto labels = field(matrix, "label");
    require(!labels.empty(), "the matrix has no labels");
    const size_t targets = labels.size() / rows;
    data_ = {.labels = {rows, targets, std::move(labels)}, .weights = field(matrix, "weight")};
    objective_ = &loss_.emplace(data_, owner.losses_, cluster_sum());
  }

  const pllf::Objective& objective() const { return *objective_; }

 private:
  Dataset data_;
  std::optional<PiecewiseLoss> loss_;
  const pllf::Objective* objective_;
};

void Objective::update(BoosterHandle booster, DMatrixHandle matrix, int round) const {
  const Binding binding(*this, matrix);
  const auto& objective = binding.objective();
  int trained = 0;
  check(XGBoosterBoostedRounds(booster, &trained));
  if (trained == 0) start_booster(booster, matrix, objective);

  Round step;
  step.differentiate(objective, predictions(booster, matrix, true), round, cluster_sum());
  double smallest = 1;
  for (const double typical : step.smoothing()) {
    if (typical > 1e-18) smallest = std::min(smallest, typical);
  }
  const SmallUnit small(booster, smallest);
  step.boost(booster, matrix, round, std::vector(objective.data().targets(), small.unit()));
}

double Objective::evaluate(BoosterHandle booster, DMatrixHandle matrix) const {
  const Binding binding(*this, matrix);
  const auto& objective = binding.objective();
  std::array sums{objective.evaluate({.predictions = predictions(booster, matrix, false)}), 0.0};
  const auto& labels = objective.data().labels;
  for (size_t row = 0; row < labels.rows(); ++row) {
    for (const double y : labels.row(row)) sums[1] += std::isnan(y) ? 0 : objective.weight(row);
  }
  if (const auto reduce = cluster_sum()) reduce(sums);
  return sums[0] / sums[1];
}

}  // namespace pllf::xgb
