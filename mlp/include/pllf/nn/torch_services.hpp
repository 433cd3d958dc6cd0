#pragma once

#include "pllf/nn/network.hpp"

namespace pllf::nn {

/// What LibTorch does for the built-in network. `pllf::torch` defines `pllf_torch_services`, which
/// a program can link, or look up only when it needs it.
struct TorchServices {
  /// As a TorchScript module that takes unscaled features and needs no pllf.
  void (*save_script)(const Weights& weights, const std::filesystem::path& file);
  Weights (*read_script)(const std::filesystem::path& file);
  MlpLearner (*device_learner)(const std::string& device, MlpOptions options);
};

}  // namespace pllf::nn

extern "C" const pllf::nn::TorchServices pllf_torch_services;
