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

Parameters from_env(const char* name, Parameters p) {
  if (const char* text = std::getenv(name)) {
    for (auto part : std::views::split(std::string_view(text), ' ')) {
      std::string s(part.begin(), part.end());
      p[s.substr(0, s.find('='))] = s.substr(s.find('=') + 1);
    }
  }
  return p;
}

}  // namespace

std::shared_ptr<const Learner> make_learner(const std::string& name, const Parameters& parameters) {
  if (name == "linear") return std::make_shared<LinearLearner>(from_parameters<LinearOptions>(parameters));
  if (name == "xgboost") return std::make_shared<xgb::BoostedLearner>(xgb::BoostedLearner::options_from(parameters));
  require(name == "mlp", "there is no model \"", name, "\"; there are linear, xgboost and mlp");
  return make_mlp(parameters);
}

std::shared_ptr<const Learner> paper_learner(const std::string& name) {
  if (name == "linear") return make_learner(name, {{"iterations", "30"}});
  if (name == "xgboost") return make_learner(name, {{"rounds", "100"}, {"eta", "0.3"}, {"max_depth", "6"}});
  // The paper does not scale its targets, whose size is about 75. Ours are brought to that size.
  return make_learner(name, {{"target_size", "75"}});
}

Learners search_learners(const std::string& name, const Dataset& data) {
  Learners learners;
  if (name == "auto" || name == "linear") learners.push_back(ridge_path());
  const double share = std::min(0.5, 30.0 / static_cast<double>(data.features.cols()));
  if (name == "auto" || name == "xgboost") {
    Parameters p{{"rounds", "128"}, {"eta", "0.08"}, {"max_depth", "4"}, {"subsample", "0.6"}, {"max_bin", "32"},
                 {"colsample_bytree", to_text(std::min(1.0, 2 * share))}, {"colsample_bynode", "0.5"}, {"min_child_weight", "10"}, {"lambda", "5"}};
    if (data.targets() > 1) p["multi_strategy"] = "multi_output_tree";
    learners.push_back(make_learner("xgboost", from_env("XGB", p)));
    if (std::getenv("XGB2")) learners.push_back(make_learner("xgboost", from_env("XGB2", p)));
  }
  if (name == "auto" || name == "mlp") {
    learners.push_back(make_learner("mlp", from_env("MLP", {{"epochs", "32"}, {"batch", "64"}, {"rate", "0.003"}, {"weight_decay", "0.001"}})));
  }
  return learners;
}

}  // namespace pllf
