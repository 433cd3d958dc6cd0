// A ReLU network's forward pass, backward pass and Adam step on vector instructions. For networks
// this small, autograd spends most of its time on dispatch and on memory that is not in cache.

#include <cmath>
#include <utility>

#include "network.hpp"
#include "pllf/random.hpp"
#include "pllf/training.hpp"

namespace pllf::nn {
namespace {

using dense::Block;
using dense::Product;

// The hidden layers' values for a tile of rows, each with a row of ones for the next bias.
class Activations {
 public:
  static constexpr size_t kTile = 1152;

  // Computes them for these inputs, and returns what the last layer takes in.
  Block<const float> compute(const Layers& layers, Block<const float> inputs) {
    if (values_.empty() || values_[0].cols() < inputs.cols) {
      values_.clear();
      for (size_t k = 0; k + 1 < layers.size(); ++k) {
        // An odd number of cache lines per row keeps the rows from evicting each other.
        auto& layer =
            values_.emplace_back(layers[k].rows() + 1, ((inputs.cols + 15) / 16 | 1U) * 16);
        std::ranges::fill(layer.row(layers[k].rows()), 1);
      }
    }
    inputs_ = inputs;
    for (size_t k = 0; k + 1 < layers.size(); ++k) {
      dense::multiply(block(layers[k]), into(k), units(k), Product::rectified);
    }
    return into(layers.size() - 1);
  }

  Block<const float> into(size_t layer) const {
    return layer == 0 ? inputs_ : block(values_[layer - 1]).columns(0, inputs_.cols);
  }

  Block<float> units(size_t layer) {
    auto all = block(values_[layer]).columns(0, inputs_.cols);
    --all.rows;
    return all;
  }

 private:
  Block<const float> inputs_{};
  std::vector<Matrix<float>> values_;
};

void run(const Layers& layers, const Matrix<float>& inputs, Activations& activations,
         Matrix<float>& outputs) {
  if (outputs.cols() != inputs.cols()) outputs = {layers.back().rows(), inputs.cols()};
  for (size_t first = 0; first < inputs.cols(); first += Activations::kTile) {
    const size_t count = std::min(Activations::kTile, inputs.cols() - first);
    const auto last = activations.compute(layers, block(inputs).columns(first, count));
    dense::multiply(block(layers.back()), last, block(outputs).columns(first, count));
  }
}

class FusedNetwork final : public Network {
 public:
  FusedNetwork(Layers layers, const MlpOptions& options)
      : layers_(std::move(layers)),
        rate_(options.rate),
        decay_(static_cast<float>(options.weight_decay)) {
    for (const auto& layer : layers_) gradient_.emplace_back(layer.rows(), layer.cols());
    mean_ = square_ = gradient_;
  }

  Matrix<float> predict(const Matrix<float>& inputs) const override {
    Activations activations;
    Matrix<float> outputs;
    run(layers_, inputs, activations, outputs);
    return outputs;
  }

  void forward(const Matrix<float>& inputs, Matrix<float>& outputs) override {
    run(layers_, inputs, activations_, outputs);
  }

  void step(const Matrix<float>& inputs, const Matrix<float>& gradient) override {
    for (auto& layer : gradient_) std::ranges::fill(layer, 0);
    // Backwards, since the last tile's activations are still there. The others are computed again.
    const size_t tiles = (inputs.cols() + Activations::kTile - 1) / Activations::kTile;
    for (size_t tile = tiles; tile-- > 0;) {
      const size_t first = tile * Activations::kTile;
      const size_t count = std::min(Activations::kTile, inputs.cols() - first);
      if (tile + 1 < tiles) activations_.compute(layers_, block(inputs).columns(first, count));
      auto outer = block(gradient).columns(first, count);
      for (size_t k = layers_.size(); k-- > 0;) {
        dense::add_dots(outer, activations_.into(k), block(gradient_[k]));
        if (k == 0) break;
        dense::multiply(block(layers_[k]).view(), outer, activations_.units(k - 1), Product::gated);
        outer = activations_.units(k - 1).view();
      }
    }
    adam();
  }

  void save(const std::filesystem::path& file, const Scaling& scaling) const override {
    save_script(file, layers_, scaling);
  }

 private:
  // With torch::optim::Adam's defaults.
  void adam() {
    ++steps_;
    const auto length = static_cast<float>(rate_ / (1 - std::pow(0.9, steps_)));
    const auto unbias = static_cast<float>(1 / std::sqrt(1 - std::pow(0.999, steps_)));
    const float decay = decay_;
    for (size_t k = 0; k < layers_.size(); ++k) {
      for (size_t i = 0; i < layers_[k].size(); ++i) {
        // Without the 1e-17, a dead unit's moments decay into slow subnormal numbers.
        const float g = gradient_[k][i] + decay * layers_[k][i] + 1e-17F;
        mean_[k][i] += 0.1F * (g - mean_[k][i]);
        square_[k][i] += 0.001F * (g * g - square_[k][i]);
        layers_[k][i] -= length * mean_[k][i] / (std::sqrt(square_[k][i]) * unbias + 1e-8F);
      }
    }
  }

  Layers layers_, gradient_, mean_, square_;
  Activations activations_;
  double rate_;
  float decay_;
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
