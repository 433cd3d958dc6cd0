// A ReLU network's forward pass, backward pass and Adam step on vector instructions. For networks
// this small, autograd spends most of its time on dispatch and on memory that is not in cache.

#include <cmath>
#include <utility>

#include "pllf/descent_steps.hpp"
#include "pllf/nn/network.hpp"
#include "pllf/random.hpp"

namespace pllf::nn {
namespace {

using dense::Block;
using dense::Product;

// The hidden layers' values for a tile of rows, each with a row of ones for the next bias.
class Activations {
 public:
  static constexpr size_t kTile = 1600;

  // Computes them for these inputs, and returns what the last layer takes in.
  Block<const float> compute(const Layers& layers, Block<const float> inputs) {
    inputs_ = inputs;
    values_.resize(layers.size() - 1);
    for (size_t k = 0; k < values_.size(); ++k) {
      const auto all = values_[k].resize(layers[k].rows() + 1, inputs.cols);
      std::fill_n(all.row(layers[k].rows()), inputs.cols, 1.0F);
      dense::multiply(block(layers[k]), into(k), units(k), Product::rectified);
    }
    return into(layers.size() - 1);
  }

  Block<const float> into(size_t layer) const {
    return layer == 0 ? inputs_ : values_[layer - 1].block();
  }

  Block<float> units(size_t layer) {
    const auto all = values_[layer].block();
    return all.part(0, all.rows - 1);
  }

 private:
  Block<const float> inputs_{};
  std::vector<dense::Panel<float>> values_;
};

void run(const Layers& layers, Block<const float> inputs, Activations& activations,
         Block<float> outputs) {
  for (size_t first = 0; first < inputs.cols; first += Activations::kTile) {
    const size_t count = std::min(Activations::kTile, inputs.cols - first);
    const auto last = activations.compute(layers, inputs.columns(first, count));
    dense::multiply(block(layers.back()), last, outputs.columns(first, count));
  }
}

class FusedNetwork final : public Network {
 public:
  FusedNetwork(Layers layers, const MlpOptions& options)
      : layers_(std::move(layers)), rate_(options.rate), decay_(options.weight_decay) {
    for (const auto& layer : layers_) gradient_.emplace_back(layer.rows(), layer.cols());
    mean_ = square_ = gradient_;
  }

  void predict(Values inputs, Block<float> outputs) const override {
    thread_local Activations activations;
    run(layers_, inputs, activations, outputs);
  }

  void forward(Values inputs, Block<float> outputs) override {
    run(layers_, inputs, activations_, outputs);
  }

  void step(Values inputs, Values gradient) override {
    for (auto& layer : gradient_) std::ranges::fill(layer, 0);
    // Backwards, since the last tile's activations are still there. The others are computed again.
    const size_t tiles = (inputs.cols + Activations::kTile - 1) / Activations::kTile;
    for (size_t tile = tiles; tile-- > 0;) {
      const size_t first = tile * Activations::kTile;
      const size_t count = std::min(Activations::kTile, inputs.cols - first);
      if (tile + 1 < tiles) activations_.compute(layers_, inputs.columns(first, count));
      Values outer = gradient.columns(first, count);
      for (size_t k = layers_.size(); k-- > 0;) {
        dense::add_dots(outer, activations_.into(k), block(gradient_[k]));
        if (k == 0) break;
        dense::multiply(block(layers_[k]), outer, activations_.units(k - 1), Product::gated);
        outer = activations_.units(k - 1);
      }
    }
    ++steps_;
    for (size_t k = 0; k < layers_.size(); ++k) {
      dense::adam({layers_[k], mean_[k], square_[k], gradient_[k], rate_, decay_, steps_});
    }
  }

  std::filesystem::path save(const std::filesystem::path& stem,
                             const Scaling& scaling) const override {
    return Weights{layers_, scaling}.save(stem);
  }

 private:
  Layers layers_, gradient_, mean_, square_;
  Activations activations_;
  double rate_, decay_;
  int steps_ = 0;
};

}  // namespace

Layers random_layers(size_t inputs, const std::vector<size_t>& hidden, size_t outputs,
                     std::uint64_t seed) {
  Random random(seed);
  Layers layers;
  for (size_t k = 0; k <= hidden.size(); ++k) {
    const size_t width = k < hidden.size() ? hidden[k] : outputs;
    const double bound = 1 / std::sqrt(static_cast<double>(std::max<size_t>(inputs, 1)));
    for (float& weight : layers.emplace_back(width, inputs + 1)) {
      weight = static_cast<float>(random.uniform(-bound, bound));
    }
    inputs = width;
  }
  return layers;
}

std::unique_ptr<Network> fused_network(Layers layers, const MlpOptions& options) {
  return std::make_unique<FusedNetwork>(std::move(layers), options);
}

}  // namespace pllf::nn
