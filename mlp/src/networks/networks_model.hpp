#pragma once

#include "networks/numeric_codes.hpp"
#include "pllf/nn/network.hpp"

namespace pllf::nn {

/// One network's values for a batch, with a smooth activation between its layers. Unlike the plain
/// MLP's, a layer is [inputs + 1, outputs] and a block has a row per row of data, which suits small
/// batches.
class SmoothPass {
 public:
  /// Returns the outputs, [rows, targets]. `backward` can follow only if it is `training`.
  dense::Block<float> forward(const Layers& layers, dense::Block<const float> inputs,
                              bool training);
  /// Sets the gradient in the weights, once the outputs have been replaced with the gradient in
  /// them.
  void backward(const Layers& layers, dense::Block<const float> inputs, Layers& gradient);

 private:
  std::vector<dense::Panel<float>> values_, slopes_;
  dense::Panel<float> turned_;
};

/// Sets `to` to the transpose of as much of `from` as it has room for.
void transpose(dense::Block<const float> from, dense::Block<float> to);

/// prediction = constant + unit * the mean of the networks.
class NetworksModel final : public Model {
 public:
  /// Throws `Error` unless the file's parts fit together.
  static std::unique_ptr<NetworksModel> read(const std::filesystem::path& file);

  Matrix<double> predict(const Features& features) const override;
  std::filesystem::path save(const std::filesystem::path& stem) const override;

  NumericCodes inputs;
  std::vector<Layers> networks;
  std::vector<double> constant, unit;
};

}  // namespace pllf::nn
