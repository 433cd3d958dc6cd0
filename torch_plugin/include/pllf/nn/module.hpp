#pragma once

#include <torch/nn/modules/container/any.h>
#include <torch/nn/modules/container/sequential.h>

#include <functional>
#include <memory>

#include "pllf/nn/mlp.hpp"

/// Learners that train by autograd.
namespace pllf::nn {

/// Makes a fresh module from float [rows, inputs] to [rows, outputs], on the device to train on.
using ModuleFactory = std::function<torch::nn::AnyModule(int64_t inputs, int64_t outputs)>;

/// Your own module in place of the built-in network, so `options.hidden` is refused.
MlpLearner module_learner(ModuleFactory make_module, MlpOptions options = {});

/// The built-in network, trained on a device such as `cuda`. Its models save as the fused one's do.
/// Throws `Error` if there is no such device.
MlpLearner device_learner(const std::string& device, MlpOptions options = {});

/// A `Sequential` as a `ModuleFactory` returns it. `AnyModule` cannot hold one directly, because
/// its `forward` is a template.
inline torch::nn::AnyModule any_module(const torch::nn::Sequential& layers) {
  struct Stack : torch::nn::SequentialImpl {
    explicit Stack(const SequentialImpl& other) : SequentialImpl(other) {}
    torch::Tensor forward(torch::Tensor x) { return SequentialImpl::forward(std::move(x)); }
  };
  return torch::nn::AnyModule(std::make_shared<Stack>(*layers));
}

}  // namespace pllf::nn
