#include "pllf/learners.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "pllf/levels.hpp"
#include "pllf/linear.hpp"
#include "pllf/nn/torch_services.hpp"
#include "pllf/xgb/learner.hpp"

namespace pllf {
namespace {

// Merely linking LibTorch would add its start-up time to every command. Null if it is not there.
const nn::TorchServices* find_torch() {
  static void* const library = dlopen(PLLF_TORCH_LIBRARY, RTLD_LAZY);
  if (library == nullptr) return nullptr;
  return static_cast<const nn::TorchServices*>(dlsym(library, "pllf_torch_services"));
}

const nn::TorchServices& torch_for(const std::string& purpose) {
  require(find_torch() != nullptr, purpose,
          " needs pllf's torch component, " PLLF_TORCH_LIBRARY ", and LibTorch");
  return *find_torch();
}

// Small, slow and subsampled trees, whose capacity the number of rounds then sets.
Parameters trees_for(const Dataset& data) {
  // A round costs rows x features x targets, so larger data takes fewer and longer steps.
  const size_t work = data.labels.size() * data.features.cols();
  const int rounds = work < 150'000 ? 256 : work < 10'000'000 ? 64 : 32;
  const double features_per_tree = std::max(12.0, 1000.0 / static_cast<double>(data.targets()));
  Parameters trees{
      {"rounds", to_text(rounds)},
      {"eta", rounds == 256  ? "0.06"
              : rounds == 64 ? "0.15"
                             : "0.2"},
      {"max_depth", "4"},
      {"min_child_weight", "10"},
      {"lambda", "5"},
      {"max_bin", "32"},
      {"subsample", "0.6"},
      {"colsample_bytree",
       to_text(std::min(1.0, features_per_tree / static_cast<double>(data.features.cols())))},
      {"colsample_bynode", "0.5"}};
  if (data.targets() > 1) trees["multi_strategy"] = "multi_output_tree";
  return trees;
}

// Steps of 64 decisions, or of fewer if that is over 256 rows.
Parameters network_for(const Dataset& data) {
  const size_t batch =
      std::clamp<size_t>(256 * data.decisions() / std::max<size_t>(data.rows(), 1), 1, 64);
  return {{"epochs", data.rows() > 10'000 ? "16" : "64"},
          {"batch", to_text(batch)},
          {"rate", "0.003"},
          {"weight_decay", "0.001"}};
}

}  // namespace

std::shared_ptr<const Learner> make_learner(const std::string& name, const Parameters& parameters,
                                            const std::string& device) {
  if (name == "linear") {
    return std::make_shared<LinearLearner>(from_parameters<LinearOptions>(parameters));
  }
  if (name == "levels") {
    require(parameters.empty(), "the items' levels take no parameters");
    return std::make_shared<LevelLearner>();
  }
  if (name == "xgboost") {
    auto options = xgb::BoostedLearner::options_from(parameters);
    options.device = device;
    return std::make_shared<xgb::BoostedLearner>(options);
  }
  require(name == "mlp", "there is no model \"", name, "\"; there are linear, xgboost and mlp");
  const auto options = from_parameters<nn::MlpOptions>(parameters);
  return std::make_shared<nn::MlpLearner>(
      device == "cpu" ? nn::MlpLearner(options)
                      : torch_for("an MLP on " + device).device_learner(device, options));
}

std::shared_ptr<const Learner> paper_learner(const std::string& name, const std::string& device) {
  if (name == "linear") return make_learner(name, {{"iterations", "30"}});
  if (name == "xgboost") {
    return make_learner(name, {{"rounds", "100"}, {"eta", "0.3"}, {"max_depth", "6"}}, device);
  }
  // The paper does not scale its targets, whose size is about 75. Ours are brought to that size.
  return make_learner(name, {{"target_size", "75"}}, device);
}

Learners search_learners(const std::string& name, const Dataset& data, const std::string& device) {
  if (name == "linear") return {ridge_path()};
  if (name != "auto") {
    return {make_learner(name, name == "mlp" ? network_for(data) : trees_for(data), device)};
  }
  return {ridge_path(), make_learner("mlp", network_for(data), device),
          make_learner("xgboost", trees_for(data), device)};
}

std::unique_ptr<Model> load_part(const Learner& learner, const std::filesystem::path& file) {
  // Format 1 kept its networks as TorchScript.
  if (file.extension() == ".pt") return torch_for(file.string()).read_script(file).model();
  return learner.load(file);
}

void export_script(const std::filesystem::path& weights, const std::filesystem::path& script) {
  if (find_torch() == nullptr) return;
  find_torch()->save_script(nn::Weights::read(weights), script);
}

}  // namespace pllf
