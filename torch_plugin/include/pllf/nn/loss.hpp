#pragma once

#include <torch/nn/cloneable.h>
#include <torch/nn/modules/common.h>
#include <torch/nn/modules/container/any_value.h>
#include <torch/nn/options/loss.h>
#include <torch/nn/pimpl.h>

#include <optional>
#include <utility>
#include <vector>

#include "pllf/loss.hpp"
#include "pllf/objective.hpp"

namespace pllf::nn {

struct PLLFLossOptions {
  using reduction_t = torch::nn::L1LossOptions::reduction_t;

  // NOLINTBEGIN(google-explicit-constructor): a loss stands for its options, as in torch::nn.
  PLLFLossOptions(const Loss& loss) : losses_{loss} {}
  PLLFLossOptions(std::vector<Loss> losses) : losses_(std::move(losses)) {}
  // NOLINTEND(google-explicit-constructor)

  /// One loss for all elements, or one for each index of the last dimension.
  TORCH_ARG(std::vector<Loss>, losses);
  /// `torch::kNone`, `kMean` or `kSum`. The mean is weighted, over the labels that count.
  TORCH_ARG(reduction_t, reduction) = torch::kMean;
  /// Whether a NaN label is left out. Otherwise it makes the loss NaN, as in `L1Loss`.
  TORCH_ARG(bool, skip_missing) = false;
};

/// What varies the loss within a batch; see `pllf::Batch`. Each is optional.
struct RowCosts {
  torch::Tensor weight = {};  ///< [rows], for the first dimension.
  torch::Tensor scale = {};   ///< [rows]
  torch::Tensor under = {};   ///< The labels' shape.
  torch::Tensor over = {};    ///< The labels' shape.
};

/// The loss of `target - input`, on any device and in any floating type. The shapes must be equal:
/// nothing is broadcast. This calls the registered operator `pllf::loss`.
torch::Tensor pllf_loss(const torch::Tensor& input, const torch::Tensor& target,
                        const PLLFLossOptions& options, const RowCosts& costs = {});

class PLLFLossImpl : public torch::nn::Cloneable<PLLFLossImpl> {
 public:
  explicit PLLFLossImpl(PLLFLossOptions loss_options) : options(std::move(loss_options)) {}

  torch::Tensor forward(const torch::Tensor& input, const torch::Tensor& target,
                        const RowCosts& costs = {}) {
    return pllf_loss(input, target, options, costs);
  }

  void reset() override {}
  void pretty_print(std::ostream& stream) const override;
  /// The options are saved, but are not buffers: `.to(kHalf)` must not round them.
  void save(torch::serialize::OutputArchive& archive) const override;
  void load(torch::serialize::InputArchive& archive) override;

  PLLFLossOptions options;

 protected:
  FORWARD_HAS_DEFAULT_ARGS({2, torch::nn::AnyValue(RowCosts())})
};

/// Used like `torch::nn::L1Loss`.
TORCH_MODULE(PLLFLoss);

/// Any objective, such as SPO+, as a differentiable mean per decision. `predictions` is
/// [rows, targets] for the rows of `decisions`, or of all decisions if that is undefined.
/// `decisions` holds their indices, or is a Boolean mask over all of them.
///
/// An objective that draws noise takes it from LibTorch's generator, unless `seed` fixes it. A
/// second derivative throws `Error`, except under `SquaredError` and `PiecewiseLoss`.
torch::Tensor objective_loss(const Objective& objective, const torch::Tensor& predictions,
                             const torch::Tensor& decisions = {},
                             std::optional<std::uint64_t> seed = {});

}  // namespace pllf::nn
