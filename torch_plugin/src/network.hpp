#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "pllf/nn/mlp.hpp"

namespace pllf::nn {

/// What stands around a network: prediction = constant + unit * network(standardised features).
struct Scaling {
  Standardizer inputs;
  std::vector<double> constant, unit;
};

/// A network and its optimiser. Matrices have one column per row of data, and the inputs have a
/// row of ones after the features.
class Network {
 public:
  virtual ~Network() = default;

  /// Safe to call from several threads.
  virtual Matrix<float> predict(const Matrix<float>& inputs) const = 0;
  /// Outputs that a `step` will follow.
  virtual void forward(const Matrix<float>& inputs, Matrix<float>& outputs) = 0;
  /// One step of Adam, given the gradient in the last `forward`'s outputs.
  virtual void step(const Matrix<float>& inputs, const Matrix<float>& gradient) = 0;
  virtual void save(const std::filesystem::path& file, const Scaling& scaling) const = 0;
};

/// Per layer, [outputs, inputs + 1], with the bias last.
using Layers = std::vector<Matrix<float>>;

/// Drawn as `torch::nn::Linear` draws its own.
Layers random_layers(size_t inputs, const std::vector<size_t>& hidden, size_t outputs,
                     std::uint64_t seed);
std::unique_ptr<Network> fused_network(Layers layers, const MlpOptions& options);
void save_script(const std::filesystem::path& file, const Layers& layers, const Scaling& scaling);
Layers load_script(const std::filesystem::path& file, Scaling& scaling);

std::unique_ptr<Network> autograd_network(const ModuleFactory& make, size_t inputs, size_t outputs,
                                          const MlpOptions& options, std::uint64_t seed);
std::unique_ptr<Network> load_autograd_network(const ModuleFactory& make,
                                               const std::filesystem::path& file, Scaling& scaling);

}  // namespace pllf::nn
