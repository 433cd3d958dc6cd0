#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "pllf/nn/mlp.hpp"
#include "pllf/standardizer.hpp"

/// What trains behind an `MlpLearner`: the fused network here, or autograd in `pllf::torch`.
namespace pllf::nn {

/// What stands around a network: prediction = constant + unit * network(standardised features).
struct Scaling {
  Standardizer inputs;
  std::vector<double> constant, unit;
};

/// Visits the parts of a `Scaling` with the names that they are saved under.
void for_each_part(auto& scaling, auto visit) {
  visit("mean", scaling.inputs.mean);
  visit("factor", scaling.inputs.factor);
  visit("constant", scaling.constant);
  visit("unit", scaling.unit);
}

/// A network and its optimiser. Blocks have one column per row of data, and the inputs have a row
/// of ones after the features.
class Network {
 public:
  using Values = dense::Block<const float>;

  virtual ~Network() = default;

  /// Safe to call from several threads.
  virtual void predict(Values inputs, dense::Block<float> outputs) const = 0;
  /// Outputs that a `step` will follow.
  virtual void forward(Values inputs, dense::Block<float> outputs) = 0;
  /// One step of Adam, given the gradient in the last `forward`'s outputs.
  virtual void step(Values inputs, Values gradient) = 0;
  /// As `Model::save`.
  virtual std::filesystem::path save(const std::filesystem::path& stem,
                                     const Scaling& scaling) const = 0;
};

/// Per layer, [outputs, inputs + 1], with the bias last. A ReLU stands between layers.
using Layers = std::vector<Matrix<float>>;

/// Drawn as `torch::nn::Linear` draws its own.
Layers random_layers(size_t inputs, const std::vector<size_t>& hidden, size_t outputs,
                     std::uint64_t seed);
std::unique_ptr<Network> fused_network(Layers layers, const MlpOptions& options);

/// The built-in network's file, which docs/torch.md describes.
struct Weights {
  static Weights read(const std::filesystem::path& file);
  std::filesystem::path save(const std::filesystem::path& stem) const;
  /// Throws `Error` unless the parts fit together.
  std::unique_ptr<Model> model() const;

  Layers layers;
  Scaling scaling;
};

std::unique_ptr<Model> network_model(std::unique_ptr<Network> network, Scaling scaling);

/// Makes and loads networks. This one makes the fused network.
class Engine {
 public:
  virtual ~Engine() = default;

  /// `start` has the built-in network's first weights.
  virtual std::unique_ptr<Network> make(Layers start, const MlpOptions& options,
                                        std::uint64_t seed) const;
  virtual std::unique_ptr<Model> load(const std::filesystem::path& file) const;
  virtual std::string name() const { return "mlp"; }
};

}  // namespace pllf::nn
