#pragma once

#include <torch/types.h>

#include <vector>

#include "network.hpp"

namespace pllf::nn {

/// A copy.
inline torch::Tensor to_tensor(const Matrix<float>& matrix) {
  return torch::tensor(at::ArrayRef<float>(matrix.data(), matrix.size()))
      .reshape({static_cast<int64_t>(matrix.rows()), static_cast<int64_t>(matrix.cols())});
}

template <class T>
std::vector<T> to_vector(const torch::Tensor& tensor) {
  const auto values = tensor.detach().to(torch::kCPU, c10::CppTypeToScalarType<T>()).contiguous();
  return {values.template data_ptr<T>(), values.template data_ptr<T>() + values.numel()};
}

inline Matrix<float> to_matrix(const torch::Tensor& tensor) {
  return {static_cast<size_t>(tensor.size(0)), static_cast<size_t>(tensor.size(1)),
          to_vector<float>(tensor)};
}

/// Visits the parts of a `Scaling` with the names that they are saved under.
void for_each_part(auto& scaling, auto visit) {
  visit("mean", scaling.inputs.mean);
  visit("factor", scaling.inputs.factor);
  visit("constant", scaling.constant);
  visit("unit", scaling.unit);
}

}  // namespace pllf::nn
