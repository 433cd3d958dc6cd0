#include "pllf/learners.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "pllf/linear.hpp"
#include "pllf/xgb/learner.hpp"

namespace pllf {
namespace {

// Merely linking LibTorch would add its start-up time to every command.
std::shared_ptr<const Learner> make_mlp(const Parameters& parameters) {
  static auto* const create = [] {
    void* library = dlopen(PLLF_TORCH_LIBRARY, RTLD_LAZY);
    void* entry = library == nullptr ? nullptr : dlsym(library, "pllf_new_mlp_learner");
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps this message per thread.
    if (entry == nullptr) fail("the mlp model needs pllf's torch component: ", dlerror());
    return reinterpret_cast<Learner* (*)(const Parameters&)>(entry);
  }();
  return std::shared_ptr<const Learner>(create(parameters));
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

std::shared_ptr<const Learner> make_learner(const std::string& name, const Parameters& parameters) {
  if (name == "linear") {
    return std::make_shared<LinearLearner>(from_parameters<LinearOptions>(parameters));
  }
  if (name == "xgboost") {
    return std::make_shared<xgb::BoostedLearner>(xgb::BoostedLearner::options_from(parameters));
  }
  require(name == "mlp", "there is no model \"", name, "\"; there are linear, xgboost and mlp");
  return make_mlp(parameters);
}

std::shared_ptr<const Learner> paper_learner(const std::string& name) {
  if (name == "linear") return make_learner(name, {{"iterations", "30"}});
  if (name == "xgboost") {
    return make_learner(name, {{"rounds", "100"}, {"eta", "0.3"}, {"max_depth", "6"}});
  }
  // The paper does not scale its targets, whose size is about 75. Ours are brought to that size.
  return make_learner(name, {{"target_size", "75"}});
}

Learners search_learners(const std::string& name, const Dataset& data) {
  if (name == "linear") return {ridge_path()};
  if (name != "auto") {
    return {make_learner(name, name == "mlp" ? network_for(data) : trees_for(data))};
  }
  return {ridge_path(), make_learner("mlp", network_for(data)),
          make_learner("xgboost", trees_for(data))};
}

}  // namespace pllf
