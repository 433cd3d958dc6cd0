#include "pllf/nn/networks.hpp"

#include <cmath>
#include <utility>

#include "networks/networks_model.hpp"
#include "pllf/descent_steps.hpp"
#include "pllf/random.hpp"

namespace pllf::nn {
namespace {

// One network's weights as they move, and Adam's moments.
struct Trainee {
  explicit Trainee(const Layers& start) {
    for (const auto& layer : start) gradient.emplace_back(layer.cols(), layer.rows());
    layers = mean = square = gradient;
    // The last layer stays 0, so that the fit begins at its starting predictions.
    for (size_t k = 0; k + 1 < start.size(); ++k) transpose(block(start[k]), block(layers[k]));
  }

  void step(const NetworksOptions& options, size_t number, Layers& average) {
    const auto steps = static_cast<double>(number);
    const double rate = options.rate * std::min(1.0, steps / 8);
    for (size_t k = 0; k < layers.size(); ++k) {
      dense::adam({layers[k], mean[k], square[k], gradient[k], rate, 0, static_cast<int>(number)});
      // Mostly the last third of the steps.
      dense::decay_and_average(layers[k], static_cast<float>(1 - rate * options.weight_decay),
                               average[k], static_cast<float>(5 / (steps + 4)));
    }
  }

  Layers layers, gradient, mean, square;
};

}  // namespace

NetworksLearner::NetworksLearner(NetworksOptions options) : options_(std::move(options)) {
  require(options_.count > 0 && options_.batch > 0 && std::ranges::count(options_.hidden, 0) == 0,
          "the networks' count, batch and widths must be at least 1");
  require(options_.stages > 0 && options_.stages <= 32,
          "the networks' stages must be from 1 to 32");
  require(
      options_.effort > 0 && options_.effort < 1e9 && options_.rate > 0 &&
          options_.weight_decay >= 0 && options_.rate * options_.weight_decay < 1,
      "the networks' effort and rate must be positive and finite, and their weight decay from 0 "
      "to 1 over the rate");
}

std::unique_ptr<Model> NetworksLearner::fit(const Features& features, const Objective& objective,
                                            const FitOptions& options) const {
  const StartingPoint origin(features, objective, options);
  auto model = std::make_unique<NetworksModel>();
  model->inputs = NumericCodes::fit(features, options_.codes);
  model->constant = origin.constant;
  model->unit = origin.unit;
  Random random(options.seed);
  std::vector<Trainee> trainees;
  while (trainees.size() * options.averaged < options_.count) {
    trainees.emplace_back(
        random_layers(model->inputs.size(), options_.hidden, origin.unit.size(), random.bits()));
    model->networks.push_back(trainees.back().layers);
  }

  const Dataset& data = objective.data();
  const size_t batch = std::max<size_t>(options_.batch * data.decisions() / data.rows(), 1);
  const double epochs =
      options_.effort / std::max(std::sqrt(static_cast<double>(data.rows())), 40.0);
  const auto steps = static_cast<size_t>(
      epochs * std::max(1.0, static_cast<double>(data.decisions()) / static_cast<double>(batch)));
  OutputObjective loss(objective, origin);
  const double factor = loss.gradient_factor();
  std::vector<MiniBatch> batches;
  dense::Panel<float> storage;
  dense::Panel<float> by_target;
  SmoothPass pass;
  for (size_t step = 1, stage = 0; !options.stop.stop_requested(); ++step, batches.pop_back()) {
    if (batches.empty()) batches = shuffled_batches(data, batch, random.bits());
    const MiniBatch& now = batches.back();
    const auto inputs = model->inputs.write(
        features, now.rows.empty() ? index_range(0, data.rows()) : now.rows, storage);
    for (size_t k = 0; k < trainees.size(); ++k) {
      const auto outputs = pass.forward(trainees[k].layers, inputs, true);
      transpose(outputs, by_target.resize(outputs.cols, outputs.rows));
      require(std::isfinite(loss.descend(by_target.block(), now, random.bits(), factor)),
              "a network diverged in step ", step, "; lower its rate");
      transpose(by_target.block(), outputs);
      pass.backward(trainees[k].layers, inputs, trainees[k].gradient);
      trainees[k].step(options_, step, model->networks[k]);
    }
    if (step < end_of_stage(stage, options_.stages, steps)) continue;
    if ((options.checkpoint && !options.checkpoint(*model)) || ++stage == options_.stages) break;
  }
  return model;
}

std::unique_ptr<Model> NetworksLearner::load(const std::filesystem::path& file) const {
  return NetworksModel::read(file);
}

}  // namespace pllf::nn
