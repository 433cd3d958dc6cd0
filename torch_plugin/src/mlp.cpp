#include "pllf/nn/mlp.hpp"

#include <cmath>
#include <utility>

#include "network.hpp"
#include "pllf/random.hpp"
#include "pllf/training.hpp"

namespace pllf::nn {
namespace {

Matrix<float> network_inputs(const Features& features, const Standardizer& standardize,
                             size_t first, size_t count) {
  Matrix<float> inputs(features.cols() + 1, count);
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < features.cols(); ++j) {
      inputs(j, i) = static_cast<float>(standardize(features.values()(first + i, j), j));
    }
  }
  std::ranges::fill(inputs.row(features.cols()), 1);
  return inputs;
}

struct TrainingInputs {
  explicit TrainingInputs(const Features& features)
      : standardizer(features),
        values(network_inputs(features, standardizer, 0, features.rows())) {}

  Standardizer standardizer;
  Matrix<float> values;
};

class NetworkModel final : public Model {
 public:
  NetworkModel(std::unique_ptr<Network> network, Scaling scaling)
      : network_(std::move(network)), scaling_(std::move(scaling)) {}

  Network& network() { return *network_; }

  Matrix<double> predict(const Features& features) const override {
    require(features.cols() == scaling_.inputs.mean.size(), "the model takes ",
            scaling_.inputs.mean.size(), " features, not ", features.cols());
    constexpr size_t kPart = 1000;
    Matrix<double> predictions(features.rows(), scaling_.unit.size());
    for (size_t first = 0; first < features.rows(); first += kPart) {
      const size_t count = std::min(kPart, features.rows() - first);
      const auto outputs =
          network_->predict(network_inputs(features, scaling_.inputs, first, count));
      for (size_t t = 0; t < outputs.rows(); ++t) {
        for (size_t i = 0; i < count; ++i) {
          predictions(first + i, t) = scaling_.constant[t] + scaling_.unit[t] * outputs(t, i);
        }
      }
    }
    return predictions;
  }

  std::filesystem::path save(const std::filesystem::path& stem) const override {
    const auto path = std::filesystem::path(stem) += ".pt";
    network_->save(path, scaling_);
    return path;
  }

 private:
  std::unique_ptr<Network> network_;
  Scaling scaling_;
};

void resize_targets(Baseline& baseline, double size, std::span<const double> start) {
  if (size > 0) {
    for (double& unit : baseline.unit) unit /= size;
    return;
  }
  std::ranges::fill(baseline.constant, 0);
  std::ranges::fill(baseline.unit, 1);
  std::ranges::fill(baseline.predictions, 0);
  std::ranges::copy(start, baseline.predictions.begin());
}

// What brings the gradient to a size of about 1, so that Adam's epsilon and the weight decay mean
// the same for any slopes and labels.
double gradient_factor(OutputObjective& loss, const Dataset& data) {
  const auto sample = shuffled_batches(data, 256, 0).front();
  Matrix<double> outputs(data.targets(), sample.rows.empty() ? data.rows() : sample.rows.size());
  loss.descend(outputs, sample, 0);
  double size = 0;
  for (const double g : outputs) size += std::abs(g);
  return size > 0 ? 1 / size : 1;
}

}  // namespace

MlpLearner::MlpLearner(MlpOptions options) : MlpLearner(nullptr, std::move(options)) {}

MlpLearner::MlpLearner(ModuleFactory make_module, MlpOptions options)
    : options_(std::move(options)), make_module_(std::move(make_module)) {
  require(options_.epochs > 0 && options_.rate > 0 && options_.weight_decay >= 0 &&
              options_.target_size >= 0 && std::ranges::count(options_.hidden, 0) == 0,
          "a network's epochs, rate and widths must be positive, and its weight decay and target "
          "size 0 or more");
}

std::unique_ptr<Model> MlpLearner::fit(const Features& features, const Objective& objective,
                                       const FitOptions& options) const {
  Baseline baseline(features, objective, options);
  resize_targets(baseline, options_.target_size, options.start);
  const auto& inputs = features.derived<TrainingInputs>();
  const size_t targets = baseline.unit.size();
  Random random(options.seed);

  std::unique_ptr<Network> fresh;
  if (make_module_) {
    fresh = autograd_network(make_module_, features.cols(), targets, options_, random.bits());
  } else {
    auto layers = random_layers(features.cols(), options_.hidden, targets, random.bits());
    if (!options.start.empty()) std::ranges::fill(layers.back(), 0);
    fresh = fused_network(std::move(layers), options_);
  }
  auto model = std::make_unique<NetworkModel>(
      std::move(fresh), Scaling{inputs.standardizer, baseline.constant, baseline.unit});

  OutputObjective loss(objective, baseline);
  const double factor = gradient_factor(loss, objective.data());
  Matrix<float> scratch;
  Matrix<float> outputs;
  for (int epoch = 1; epoch <= options_.epochs && !options.stop.stop_requested(); ++epoch) {
    for (const auto& batch : shuffled_batches(objective.data(), options_.batch, random.bits())) {
      const auto& x = batch_columns(inputs.values, batch, scratch);
      model->network().forward(x, outputs);
      const double value = loss.descend(outputs, batch, random.bits(), factor);
      require(std::isfinite(value), "the network diverged in epoch ", epoch, "; lower its rate");
      model->network().step(x, outputs);
    }
    const bool shown = options.checkpoint && is_checkpoint(epoch, options_.epochs);
    if (shown && !options.checkpoint(*model)) break;
  }
  return model;
}

std::unique_ptr<Model> MlpLearner::load(const std::filesystem::path& file) const {
  Scaling scaling;
  auto network = make_module_ ? load_autograd_network(make_module_, file, scaling)
                              : fused_network(load_script(file, scaling), options_);
  return std::make_unique<NetworkModel>(std::move(network), std::move(scaling));
}

}  // namespace pllf::nn

pllf::Learner* pllf_new_mlp_learner(const pllf::Parameters& parameters) {
  return new pllf::nn::MlpLearner(pllf::from_parameters<pllf::nn::MlpOptions>(parameters));
}
