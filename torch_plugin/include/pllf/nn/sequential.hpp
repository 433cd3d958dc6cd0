#pragma once

#include <torch/nn/modules/container/any.h>
#include <torch/nn/modules/container/sequential.h>

#include <memory>

namespace pllf::nn {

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
