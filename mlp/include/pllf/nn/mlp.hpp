#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "pllf/learner.hpp"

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

class Engine;

/// A network trained by Adam on standardised features. Its stages are epochs.
class MlpLearner final : public Learner {
 public:
  /// The built-in network, which trains in one fused pass and needs no LibTorch.
  explicit MlpLearner(MlpOptions options = {});
  /// See `pllf/nn/module.hpp` for the engines that train by autograd.
  MlpLearner(std::shared_ptr<const Engine> engine, MlpOptions options);

  std::unique_ptr<Model> fit(const Features& features, const Objective& objective,
                             const FitOptions& options = {}) const override;
  std::string name() const override;
  Parameters parameters() const override { return to_parameters(options_); }
  std::unique_ptr<Model> load(const std::filesystem::path& file) const override;

 private:
  MlpOptions options_;
  std::shared_ptr<const Engine> engine_;
};

}  // namespace pllf::nn
