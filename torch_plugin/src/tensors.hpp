#pragma once

#include <torch/types.h>

#include <vector>

#include "pllf/dense.hpp"
#include "pllf/matrix.hpp"

namespace pllf::nn {

/// Over the block's own memory.
inline torch::Tensor view_of(dense::Block<const float> block) {
  return torch::from_blob(const_cast<float*>(block.data),
                          {static_cast<int64_t>(block.rows), static_cast<int64_t>(block.cols)},
                          {static_cast<int64_t>(block.stride), 1});
}

inline torch::Tensor to_tensor(const Matrix<float>& matrix) {
  return view_of({matrix.data(), matrix.rows(), matrix.cols()}).clone();
}

template <class T>
std::vector<T> to_vector(const torch::Tensor& tensor) {
  const auto values = tensor.detach().to(torch::kCPU, c10::CppTypeToScalarType<T>()).contiguous();
  return {values.template data_ptr<T>(), values.template data_ptr<T>() + values.numel()};
}

/// A linear layer as one of `Layers`.
inline Matrix<float> to_layer(const torch::Tensor& weight, const torch::Tensor& bias) {
  const auto both = torch::cat({weight, bias.unsqueeze(1)}, 1);
  return {static_cast<size_t>(both.size(0)), static_cast<size_t>(both.size(1)),
          to_vector<float>(both)};
}

}  // namespace pllf::nn
