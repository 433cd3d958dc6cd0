#include "adapters.hpp"

#include <ATen/Parallel.h>
#include <torch/optim/adam.h>

#include "pllf/learners.hpp"
#include "pllf/nn/loss.hpp"
#include "pllf/nn/network.hpp"
#include "pllf/piecewise.hpp"
#include "pllf/random.hpp"
#include "pllf/xgb/objective.hpp"

namespace pllf::experiments {
namespace {

using torch::Tensor;

class Function final : public Model {
 public:
  explicit Function(std::function<Matrix<double>(const Features&)> predict)
      : predict_(std::move(predict)) {}
  Matrix<double> predict(const Features& features) const override { return predict_(features); }

 private:
  std::function<Matrix<double>(const Features&)> predict_;
};

// Empty for squared error.
std::vector<Loss> losses_of(const Objective& objective) {
  const auto* piecewise = dynamic_cast<const PiecewiseLoss*>(&objective);
  require(piecewise != nullptr || dynamic_cast<const SquaredError*>(&objective) != nullptr,
          "the paper's adapters take piecewise losses and squared error");
  std::vector<Loss> losses;
  for (size_t t = 0; piecewise != nullptr && t < objective.data().targets(); ++t) {
    losses.push_back(piecewise->loss(t));
  }
  return losses;
}

template <class T>
Tensor tensor_of(const Matrix<T>& matrix) {
  return torch::from_blob(
             const_cast<T*>(matrix.data()),
             {static_cast<int64_t>(matrix.rows()), static_cast<int64_t>(matrix.cols())},
             c10::CppTypeToScalarType<T>::value)
      .to(torch::kFloat, false, true);
}

// The weights are drawn as the fast path's are, since LibTorch's own generator is shared by
// threads.
class AutogradMlp final : public Learner {
 public:
  std::unique_ptr<Model> fit(const Features& features, const Objective& objective,
                             const FitOptions& options) const override {
    at::set_num_threads(1);
    const nn::MlpOptions paper;
    const auto losses = losses_of(objective);
    const Tensor raw = tensor_of(features.values());
    const Tensor y = tensor_of(objective.data().labels);
    std::vector<Tensor> layers;
    for (const auto& layer :
         nn::random_layers(features.cols(), paper.hidden, objective.data().targets(),
                           Random(options.seed).bits())) {
      layers.push_back(tensor_of(layer).requires_grad_());
    }
    const auto network = [layers, mean = raw.mean(0), spread = raw.std(0, false)](const Tensor& x) {
      Tensor values = (x - mean) / spread;
      for (size_t k = 0; k < layers.size(); ++k) {
        values = torch::linear(k > 0 ? values.relu() : values, layers[k].slice(1, 0, -1),
                               layers[k].select(1, -1));
      }
      return values;
    };

    torch::optim::Adam adam(layers, paper.rate);
    nn::PLLFLoss criterion(losses);
    for (int epoch = 0; epoch < paper.epochs; ++epoch) {
      adam.zero_grad();
      (losses.empty() ? torch::mse_loss(network(raw), y) : criterion(network(raw), y)).backward();
      adam.step();
    }
    return std::make_unique<Function>([network](const Features& rows) {
      const torch::NoGradGuard predicting;
      const Tensor values = network(tensor_of(rows.values())).contiguous();
      const std::span all(values.data_ptr<float>(), static_cast<size_t>(values.numel()));
      return Matrix<double>(rows.rows(), values.size(1), {all.begin(), all.end()});
    });
  }
};

class PlainTrees final : public Learner {
 public:
  std::unique_ptr<Model> fit(const Features& features, const Objective& objective,
                             const FitOptions& /*options*/) const override {
    const auto losses = losses_of(objective);
    Parameters parameters = learner_kind("xgboost").for_paper;
    const int rounds = std::stoi(parameters.extract("rounds").mapped());
    parameters["nthread"] = "1";
    const auto matrix = xgb::make_matrix(features.values(), objective.data().labels);
    const std::shared_ptr booster = xgb::make_booster(matrix.get(), parameters);
    const xgb::Objective plugin(losses);
    for (int round = 0; round < rounds; ++round) {
      if (losses.empty()) {
        xgb::check(XGBoosterUpdateOneIter(booster.get(), round, matrix.get()));
      } else {
        plugin.update(booster.get(), matrix.get(), round);
      }
    }
    return std::make_unique<Function>([booster](const Features& rows) {
      const auto values = xgb::predictions(booster.get(), xgb::make_matrix(rows.values()).get());
      return Matrix<double>(rows.rows(), values.size() / rows.rows(),
                            {values.begin(), values.end()});
    });
  }
};

}  // namespace

std::shared_ptr<const Learner> through_adapter(const std::string& model) {
  if (model == "mlp") return std::make_shared<AutogradMlp>();
  require(model == "xgboost", "the ", model,
          " model has no adapter; name mlp or xgboost in --models");
  return std::make_shared<PlainTrees>();
}

}  // namespace pllf::experiments
