#pragma once

#include <ATen/core/Tensor.h>

#include <optional>

namespace pllf::nn {

using OptionalTensor = std::optional<at::Tensor>;

/// Under autocast a loss is a float at least, as the built-in ones are.
bool autocasting(const at::Tensor& input);

/// The operator `pllf::loss`. The losses' breakpoints and slopes stand one loss after another, and
/// `counts` has the number of breakpoints in each.
at::Tensor loss_operator(const at::Tensor& input, const at::Tensor& target,
                         at::ArrayRef<double> breakpoints, at::ArrayRef<double> slopes,
                         at::IntArrayRef counts, int64_t reduction, bool skip_missing,
                         const OptionalTensor& weight, const OptionalTensor& scale,
                         const OptionalTensor& under, const OptionalTensor& over);

}  // namespace pllf::nn
