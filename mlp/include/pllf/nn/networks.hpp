#pragma once

#include "pllf/learner.hpp"

namespace pllf::nn {

struct NetworksOptions {
  size_t count = 3;
  std::vector<size_t> hidden = {48, 48, 48};
  size_t codes = 4;  ///< The most ramps that a feature's range is cut into.
  /// The epochs are this over the square root of the number of rows, since a larger table needs
  /// fewer. They are at most a fortieth of it.
  double effort = 4800;
  size_t stages = 6;  ///< Each has twice the steps of the one before.
  size_t batch = 64;  ///< About this many rows make a step, in whole decisions.
  double rate = 0.0035;
  double weight_decay = 0.02;  ///< As in AdamW.

  void fields(auto visit) {
    visit("count", count);
    visit("hidden", hidden);
    visit("codes", codes);
    visit("effort", effort);
    visit("stages", stages);
    visit("batch", batch);
    visit("rate", rate);
    visit("weight_decay", weight_decay);
  }
};

/// The average of a few small networks, which train side by side on the same batches, each under
/// its own loss, as in Gorishniy, Kotelnikov and Babenko's TabM (2025). A feature comes clipped,
/// and as piecewise linear codes of its quantiles. A stage is a moving average of the weights, so
/// that none needs a schedule of its own.
class NetworksLearner final : public Learner {
 public:
  explicit NetworksLearner(NetworksOptions options = {});

  std::unique_ptr<Model> fit(const Features& features, const Objective& objective,
                             const FitOptions& options = {}) const override;
  int doublings() const override { return static_cast<int>(options_.stages); }
  std::string name() const override { return "networks"; }
  Parameters parameters() const override { return to_parameters(options_); }
  std::unique_ptr<Model> load(const std::filesystem::path& file) const override;

 private:
  NetworksOptions options_;
};

}  // namespace pllf::nn
