#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "pllf/learner.hpp"

namespace torch::nn {
class AnyModule;
}  // namespace torch::nn

namespace pllf::nn {

/// The default layers and training are those of Hong and others (2025).
struct MlpOptions {
  std::vector<size_t> hidden = {64};  ///< The widths of the ReLU layers.
  int epochs = 200;
  size_t batch = 0;  ///< Decisions per step; 0 for all of them.
  double rate = 0.01;
  double weight_decay = 0;
  /// The network learns the labels less their best constant, scaled to this mean size. Larger
  /// targets are fitted more slowly. 0 leaves them as they are, so that their units matter.
  double target_size = 1;

  void fields(auto visit) {
    visit("hidden", hidden);
    visit("epochs", epochs);
    visit("batch", batch);
    visit("rate", rate);
    visit("weight_decay", weight_decay);
    visit("target_size", target_size);
  }
};

/// Makes a fresh module from float [rows, inputs] to [rows, outputs], on the device to train on.
using ModuleFactory = std::function<torch::nn::AnyModule(int64_t inputs, int64_t outputs)>;

/// A network trained by Adam on standardised features. Its stages are epochs.
class MlpLearner final : public Learner {
 public:
  /// The built-in network, which trains in one fused pass and saves as a TorchScript module.
  explicit MlpLearner(MlpOptions options = {});
  /// Your own module in place of `options.hidden`, trained by autograd.
  explicit MlpLearner(ModuleFactory make_module, MlpOptions options = {});

  std::unique_ptr<Model> fit(const Features& features, const Objective& objective,
                             const FitOptions& options = {}) const override;
  std::string name() const override { return make_module_ ? "module" : "mlp"; }
  Parameters parameters() const override { return to_parameters(options_); }
  std::unique_ptr<Model> load(const std::filesystem::path& file) const override;

 private:
  MlpOptions options_;
  ModuleFactory make_module_;
};

}  // namespace pllf::nn

/// For programs that load this library only when they need it. The caller owns the result.
extern "C" pllf::Learner* pllf_new_mlp_learner(const pllf::Parameters& parameters);
