#include "pllf/nn/mlp.hpp"

#include <cmath>
#include <utility>

#include "pllf/descent_steps.hpp"
#include "pllf/nn/network.hpp"
#include "pllf/random.hpp"

namespace pllf::nn {
namespace {

// For `rows` or, if that is empty, for `count` rows from `first` on.
void write_inputs(const Features& features, const Standardizer& standardizer, size_t first,
                  size_t count, std::span<const size_t> rows, dense::Panel<float>& inputs) {
  const auto all = inputs.resize(features.cols() + 1, count);
  standardizer.write(features, first, rows, all.part(0, features.cols()));
  std::fill_n(all.row(features.cols()), count, 1.0F);
}

class NetworkModel final : public Model {
 public:
  NetworkModel(std::unique_ptr<Network> network, Scaling scaling)
      : network_(std::move(network)), scaling_(std::move(scaling)) {}

  Network& network() { return *network_; }

  Matrix<double> predict(const Features& features) const override {
    require(features.cols() == scaling_.inputs.mean.size(), "the model takes ",
            scaling_.inputs.mean.size(), " features, not ", features.cols());
    constexpr size_t kPart = 256;
    Matrix<double> predictions(features.rows(), scaling_.unit.size());
    dense::Panel<float> inputs;
    dense::Panel<float> results;
    for (size_t first = 0; first < features.rows(); first += kPart) {
      const size_t count = std::min(kPart, features.rows() - first);
      write_inputs(features, scaling_.inputs, first, count, {}, inputs);
      const auto outputs = results.resize(predictions.cols(), count);
      network_->predict(inputs.block(), outputs);
      for (size_t t = 0; t < outputs.rows; ++t) {
        for (size_t i = 0; i < count; ++i) {
          predictions(first + i, t) = scaling_.constant[t] + scaling_.unit[t] * outputs.row(t)[i];
        }
      }
    }
    return predictions;
  }

  std::filesystem::path save(const std::filesystem::path& stem) const override {
    return network_->save(stem, scaling_);
  }

 private:
  std::unique_ptr<Network> network_;
  Scaling scaling_;
};

void resize_targets(StartingPoint& origin, double size, std::span<const double> start) {
  if (size > 0) {
    for (double& unit : origin.unit) unit /= size;
    return;
  }
  std::ranges::fill(origin.constant, 0);
  std::ranges::fill(origin.unit, 1);
  std::ranges::fill(origin.predictions, 0);
  std::ranges::copy(start, origin.predictions.begin());
}

}  // namespace

std::unique_ptr<Model> network_model(std::unique_ptr<Network> network, Scaling scaling) {
  return std::make_unique<NetworkModel>(std::move(network), std::move(scaling));
}

std::unique_ptr<Network> Engine::make(Layers start, const MlpOptions& options,
                                      std::uint64_t /*seed*/) const {
  return fused_network(std::move(start), options);
}

std::unique_ptr<Model> Engine::load(const std::filesystem::path& file) const {
  return Weights::read(file).model();
}

MlpLearner::MlpLearner(MlpOptions options)
    : MlpLearner(std::make_shared<Engine>(), std::move(options)) {}

MlpLearner::MlpLearner(std::shared_ptr<const Engine> engine, MlpOptions options)
    : options_(std::move(options)), engine_(std::move(engine)) {
  require(options_.epochs > 0 && options_.rate > 0 && options_.weight_decay >= 0 &&
              options_.target_size >= 0 && std::ranges::count(options_.hidden, 0) == 0,
          "a network's epochs, rate and widths must be positive, and its weight decay and target "
          "size 0 or more");
  require(std::isfinite(options_.rate + options_.weight_decay + options_.target_size),
          "a network's rate, weight decay and target size must be finite");
}

std::unique_ptr<Model> MlpLearner::fit(const Features& features, const Objective& objective,
                                       const FitOptions& options) const {
  StartingPoint origin(features, objective, options);
  resize_targets(origin, options_.target_size, options.start);
  const auto& standardizer = features.derived<Standardizer>();
  const size_t targets = origin.unit.size();
  Random random(options.seed);
  const auto seed = random.bits();
  auto layers = random_layers(features.cols(), options_.hidden, targets, seed);
  if (!options.start.empty()) std::ranges::fill(layers.back(), 0);
  auto model = std::make_unique<NetworkModel>(engine_->make(std::move(layers), options_, seed),
                                              Scaling{standardizer, origin.constant, origin.unit});

  OutputObjective loss(objective, origin);
  const double factor = loss.gradient_factor();
  dense::Panel<float> inputs;
  dense::Panel<float> results;
  for (int epoch = 1; epoch <= options_.epochs && !options.stop.stop_requested(); ++epoch) {
    for (const auto& batch : shuffled_batches(objective.data(), options_.batch, random.bits())) {
      const size_t count = batch.rows.empty() ? features.rows() : batch.rows.size();
      if (epoch == 1 || !batch.rows.empty()) {
        write_inputs(features, standardizer, 0, count, batch.rows, inputs);
      }
      const auto outputs = results.resize(targets, count);
      model->network().forward(inputs.block(), outputs);
      const double value = loss.descend(outputs, batch, random.bits(), factor);
      require(std::isfinite(value), "the network diverged in epoch ", epoch, "; lower its rate");
      model->network().step(inputs.block(), outputs);
      if (options.stop.stop_requested()) break;
    }
    const bool shown = options.checkpoint && is_checkpoint(epoch, options_.epochs);
    if (shown && !options.checkpoint(*model)) break;
  }
  return model;
}

std::string MlpLearner::name() const { return engine_->name(); }

std::unique_ptr<Model> MlpLearner::load(const std::filesystem::path& file) const {
  return engine_->load(file);
}

}  // namespace pllf::nn
