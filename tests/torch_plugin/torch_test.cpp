#include <torch/csrc/jit/serialization/import.h>
#include <torch/torch.h>

#include <thread>
#include <utility>

#include <ATen/autocast_mode.h>
#include "../../torch_plugin/src/tensors.hpp"
#include "pllf/decision_losses.hpp"
#include "pllf/loss_kinds.hpp"
#include "pllf/nn/loss.hpp"
#include "pllf/nn/module.hpp"
#include "pllf/nn/torch_services.hpp"
#include "pllf/piecewise.hpp"
#include "pllf/problems.hpp"
#include "pllf/xgb/objective.hpp"
#include "support.hpp"

namespace pllf::test {
namespace {

using nn::pllf_loss;
using nn::PLLFLossOptions;
using torch::Tensor;

Tensor tensor_of(const Matrix<double>& m) {
  return torch::tensor(at::ArrayRef(m.data(), m.size()), torch::kDouble)
      .reshape({static_cast<int64_t>(m.rows()), -1});
}

Tensor gradient_of(const Tensor& value, const Tensor& input) {
  return torch::autograd::grad({value.sum()}, {input})[0];
}

// A tensor with a forward-mode derivative takes the composed form, as those on a GPU do.
class Dual {
 public:
  Dual() = default;
  Dual(const Dual&) = delete;
  Dual& operator=(const Dual&) = delete;
  ~Dual() { torch::autograd::forward_ad::exit_dual_level(level_); }
  Tensor operator()(const Tensor& x) const {
    return at::_make_dual(x, torch::ones_like(x), static_cast<int64_t>(level_));
  }

 private:
  uint64_t level_ = torch::autograd::forward_ad::enter_dual_level();
};

TEST(TorchLoss, TheAbsoluteLossIsL1LossInEveryTypeAndReduction) {
  torch::manual_seed(1);
  using Reduction = PLLFLossOptions::reduction_t;
  for (const auto type : {torch::kFloat, torch::kDouble, torch::kHalf, torch::kBFloat16}) {
    for (const auto& reduction : std::vector<Reduction>{torch::kNone, torch::kMean, torch::kSum}) {
      const auto input = torch::randn({7, 5}).to(type).t().requires_grad_();  // Not contiguous.
      const auto target = torch::randn({5, 7}).to(type).requires_grad_();
      const auto ours = [&] {
        return nn::PLLFLoss(PLLFLossOptions(Loss::absolute()).reduction(reduction))(input, target);
      };
      const auto theirs = [&] {
        return torch::nn::L1Loss(torch::nn::L1LossOptions().reduction(reduction))(input, target);
      };
      const double tolerance = input.element_size() == 2 ? 2e-2 : 1e-6;
      EXPECT_EQ(ours().scalar_type(), type);
      EXPECT_TRUE(ours().allclose(theirs(), tolerance));
      EXPECT_TRUE(gradient_of(ours(), input).allclose(gradient_of(theirs(), input), tolerance));
      EXPECT_TRUE(gradient_of(ours(), target).allclose(gradient_of(theirs(), target), tolerance));
    }
  }
}

TEST(TorchLoss, BothFormsAgreeWithTheCoreOnValueAndGradient) {
  Random random(2);
  const Dual dual;
  for (int trial = 0; trial < 20; ++trial) {
    Dataset data = linear_data(random, 30, 1, 2);
    const bool varied = trial % 2 == 0;
    const std::vector losses{random_loss(random), random_loss(random)};
    auto at = normal_matrix(random, 30, 2);
    nn::RowCosts costs;
    if (varied) vary_rows(data, random);
    at[0] = at[2] = data.labels[0] = 0;
    if (!varied) data.labels[2] = losses[0].breakpoints().back();
    const PiecewiseLoss objective(data, losses);
    if (varied) {
      costs = {torch::tensor(objective.weights(), torch::kDouble),
               torch::tensor(data.scales, torch::kDouble), tensor_of(data.under),
               tensor_of(data.over)};
    }
    Matrix<double> gradient(30, 2);
    const double value = objective.evaluate({.predictions = at, .gradient = gradient});

    const auto input = tensor_of(at).requires_grad_();
    const auto options = PLLFLossOptions(losses).reduction(torch::kSum).skip_missing(varied);
    for (const auto& form : {input, dual(input)}) {
      const auto result = pllf_loss(form, tensor_of(data.labels), options, costs);
      EXPECT_NEAR(result.item<double>(), value, 1e-10 * value);
      EXPECT_TRUE(gradient_of(result, input).allclose(tensor_of(gradient), 1e-10));
    }
  }
}

TEST(TorchLoss, AgreesWithXgboostOnValueAndGradient) {
  // With one row in a leaf and no shrinkage, a leaf is -gradient / Hessian.
  const Loss loss({.breakpoints = {-1, 0, 2}, .slopes = {-3, -1, 2, 0.5}});
  const Dataset data{.features = Matrix<float>(4, 1, {0, 1, 2, 3}),
                     .labels = {4, 1, {-5, -0.5, 1, 6}}};
  const auto matrix = xgb::make_matrix(data.features.values(), data.labels);
  const auto booster = xgb::make_booster(
      matrix.get(),
      {{"base_score", "0"}, {"eta", "1"}, {"lambda", "0"}, {"min_child_weight", "0"}});
  const xgb::Objective objective(loss);
  const auto input = torch::zeros({4, 1}, torch::kDouble).requires_grad_();
  const auto value = pllf_loss(input, tensor_of(data.labels), loss);
  EXPECT_NEAR(objective.evaluate(booster.get(), matrix.get()), value.item<double>(), 1e-12);

  const PiecewiseLoss core(data, loss);
  const std::vector<double> zeros(4);
  std::vector<double> hessian(4);
  core.evaluate({.predictions = zeros, .curvature = hessian, .smoothing = core.smoothing(zeros)});
  objective.update(booster.get(), matrix.get(), 0);
  const auto leaves = xgb::margins(booster.get(), matrix.get());
  const auto gradient = nn::to_vector<double>(4 * gradient_of(value, input));
  for (size_t i = 0; i < 4; ++i) EXPECT_NEAR(-leaves[i] * hessian[i], gradient[i], 1e-5);
}

TEST(TorchLoss, TreatsNaNAndEmptyTensorsAsL1LossDoes) {
  const Dual dual;
  const auto input = torch::tensor({1.0, 2.0, 3.0}).requires_grad_();
  const auto target = torch::tensor({2.0, kNaN, 3.0});
  for (const auto& form : {input, dual(input)}) {
    EXPECT_TRUE(pllf_loss(form, target, Loss::absolute()).isnan().item<bool>());
    const auto each =
        pllf_loss(form, target, PLLFLossOptions(Loss::absolute()).reduction(torch::kNone));
    const auto masked =
        torch::autograd::grad({each.index({~target.isnan()}).sum()}, {input}, {}, true)[0];
    EXPECT_TRUE(masked.equal(torch::tensor({-1.0, 0.0, 0.0})));
    EXPECT_EQ(
        pllf_loss(form, target, PLLFLossOptions(Loss::absolute()).skip_missing(true)).item<float>(),
        0.5);
  }
  const auto none = torch::empty({0, 3});
  EXPECT_TRUE(pllf_loss(none, none, Loss::absolute()).isnan().item<bool>());
  EXPECT_EQ(
      pllf_loss(none, none, PLLFLossOptions(Loss::absolute()).reduction(torch::kSum)).item<float>(),
      0);
}

TEST(TorchLoss, RefusesToBroadcast) {
  const auto column = torch::zeros({4, 1});
  EXPECT_THAT([&] { pllf_loss(column, torch::zeros({4}), Loss::absolute()); },
              Refuses("[4, 1] and the labels [4]"));
  EXPECT_THAT([&] { pllf_loss(column, column, Loss::absolute(), {.weight = torch::ones({3})}); },
              Refuses("each row"));
  EXPECT_THAT([&] { pllf_loss(column, column, std::vector(2, Loss::absolute())); },
              Refuses("2 losses"));
}

TEST(TorchLoss, IsARegisteredOperatorThatInfersShapes) {
  const auto handle = c10::Dispatcher::singleton().findSchemaOrThrow("pllf::loss", "");
  const auto call = [&](const Tensor& x) {
    std::vector<c10::IValue> stack{
        x, 3 * x, std::vector{0.0}, std::vector{-1.0, 2.0}, std::vector<int64_t>(), 0, false};
    stack.resize(11);
    handle.callBoxed(stack);
    return stack[0].toTensor();
  };
  EXPECT_TRUE(call(torch::ones({2, 3})).equal(torch::full({2, 3}, 4.0)));
  EXPECT_EQ(call(torch::ones({2, 3}, torch::kMeta)).sizes().vec(), (std::vector<int64_t>{2, 3}));
}

TEST(TorchLoss, TheModuleClonesMovesAndSaves) {
  const Loss loss({.breakpoints = {0, 0.1}, .slopes = {-1, 1, 3}});
  nn::PLLFLoss saved(loss);
  saved->to(torch::kHalf);
  std::stringstream stream;
  torch::save(saved, stream);
  nn::PLLFLoss loaded(Loss::absolute());
  torch::load(loaded, stream);
  EXPECT_EQ(loaded->clone()->as<nn::PLLFLoss>()->options.losses(), std::vector{loss});
  EXPECT_EQ(torch::nn::AnyModule(loaded).forward(torch::ones({1}), torch::zeros({1})).item<float>(),
            1);
}

TEST(TorchLoss, CarriesAnyObjectiveOnAMiniBatch) {
  Random random(3);
  const Dataset data = linear_data(random, 10, 1, 4);
  const TopK problem({.k = 2});
  const Hindsight hindsight(problem, data);
  const SpoPlus objective(hindsight);
  const auto at = normal_matrix(random, 2, 4);
  Matrix<double> gradient(2, 4);
  const double sum = objective.evaluate(
      {.predictions = at, .decisions = std::vector<size_t>{7, 2}, .gradient = gradient});
  const auto input = tensor_of(at).requires_grad_();
  const auto value = nn::objective_loss(objective, input, torch::tensor({7, 2}));
  EXPECT_DOUBLE_EQ(value.item<double>(), sum / 2);
  EXPECT_TRUE(gradient_of(value, input).equal(tensor_of(gradient) / 2));
}

TEST(ObjectiveLoss, ReadsAMaskAsAMaskAndRefusesWhatIsNoIndex) {
  const Dataset data{.labels = {4, 1, {1, 2, 4, 8}}};
  const PiecewiseLoss objective(data, Loss::absolute());
  const auto loss = [&](const Tensor& decisions) {
    return nn::objective_loss(objective, torch::zeros({2}), decisions).item<double>();
  };
  const auto mask = torch::tensor({false, true, false, true});
  EXPECT_EQ(loss(mask), 5);
  EXPECT_EQ(loss(mask.nonzero().to(torch::kInt)), 5);
  EXPECT_THAT([&] { loss(mask.slice(0, 0, 2)); }, Refuses("each of the 4 decisions"));
  EXPECT_THAT([&] { loss(torch::ones({2}, torch::kByte)); }, Refuses("type Byte"));
  EXPECT_THAT([&] { loss(torch::tensor({0.5, 1.5})); }, Refuses("type Float"));
  EXPECT_THAT([&] { loss(torch::tensor({0, -1})); }, Refuses("no decision -1"));
  EXPECT_THAT([&] { loss(torch::tensor({0, 4})); }, Refuses("no decision 4"));
  EXPECT_THAT([&] { loss(torch::zeros({4}, torch::kBool)); }, Refuses("no decisions"));
}

TEST(ObjectiveLoss, ASecondDerivativeIsRightOrRefused) {
  const Dataset data{.labels = {2, 2, {4, -1, 0.5, 3}}, .weights = {0.5, 1.5}};
  const auto labels = tensor_of(data.labels);
  const auto weights = torch::tensor(data.weights, torch::kDouble).unsqueeze(1);
  const auto second = [](const std::function<Tensor(const Tensor&)>& loss) {
    const auto w = torch::linspace(1, 2.5, 4, torch::kDouble).reshape({2, 2}).requires_grad_();
    const auto first = torch::autograd::grad({loss(w * w)}, {w}, {}, true, true)[0];
    return gradient_of(first.square(), w);
  };
  const auto ours = [&](const Objective& objective) {
    return second([&](const Tensor& p) { return nn::objective_loss(objective, p); });
  };
  EXPECT_TRUE(ours(SquaredError(data)).allclose(second([&](const Tensor& p) {
    return (weights * (p - labels).square()).sum() / 4;
  })));
  EXPECT_TRUE(ours(PiecewiseLoss(data, Loss::absolute())).allclose(second([&](const Tensor& p) {
    return (weights * (p - labels).abs()).sum() / 2;
  })));
  EXPECT_TRUE(second([&](const Tensor& p) {
                return pllf_loss(p, labels, Loss::absolute());
              }).allclose(second([&](const Tensor& p) { return torch::l1_loss(p, labels); })));
  const Choice problem;
  const Hindsight hindsight(problem, data);
  EXPECT_THAT([&] { ours(SpoPlus(hindsight, 0.1)); }, Refuses("no second derivative"));
}

TEST(ObjectiveLoss, DrawsFreshNoiseFromTorchsGenerator) {
  const Dataset data{.labels = {1, 2, {1, 2}}};
  const Choice problem;
  const Hindsight hindsight(problem, data);
  const PerturbedLoss objective(hindsight, {.sigma = 1});
  const auto mean_gradient = [&](std::uint64_t seed, std::optional<std::uint64_t> fixed = {}) {
    torch::manual_seed(seed);
    const auto input = torch::tensor({{1.0, 0.0}}).requires_grad_();
    for (int step = 0; step < 1000; ++step) {
      nn::objective_loss(objective, input, {}, fixed).backward();
    }
    return input.grad()[0][0].item<double>() / 1000;
  };
  // The chance that the second item looks cheaper: Phi(1 / sqrt 2).
  EXPECT_NEAR(mean_gradient(1), 0.760, 0.025);
  EXPECT_EQ(mean_gradient(1), mean_gradient(1));
  EXPECT_NE(mean_gradient(1), mean_gradient(2));
  EXPECT_EQ(mean_gradient(1, 7), mean_gradient(2, 7));
}

TEST(Mlp, RefusesOptionsThatCannotWork) {
  const auto make = [](int64_t inputs, int64_t outputs) {
    return torch::nn::AnyModule(torch::nn::Linear(inputs, outputs));
  };
  EXPECT_THAT([&] { nn::module_learner(make, {.hidden = {8}}); }, Refuses("`hidden`"));
  EXPECT_THAT([] { nn::MlpLearner({.target_size = kInfinity}); }, Refuses("finite"));
}

// The processor, and a GPU where there is one.
std::vector<std::string> devices() {
  if (torch::cuda::is_available()) return {"cpu", "cuda"};
  return {"cpu"};
}

TEST(Mlp, TheFusedStepMatchesAutogradOnEveryDevice) {
  Random random(4);
  const Dataset data = linear_data(random, 3500, 3, 2);
  const SquaredError objective(data);
  const Scratch folder;
  for (const auto& device : devices()) {
    for (const size_t batch : {0, 1700, 437}) {
      const nn::MlpOptions options{
          .hidden = {9, 6}, .epochs = 3, .batch = batch, .weight_decay = 0.01};
      const nn::MlpLearner fused(options);
      const auto expected = fused.fit(data.features, objective)->predict(data.features);
      const auto model = nn::device_learner(device, options).fit(data.features, objective);
      EXPECT_LT(rms_difference(model->predict(data.features), expected), 1e-4);
      const auto saved = fused.load(model->save(folder / "m"));
      EXPECT_LT(rms_difference(saved->predict(data.features), expected), 1e-4);
    }
  }
  EXPECT_THROW(nn::device_learner("cuda:99"), Error);
}

TEST(PLLFLoss, KeepsTensorsOnTheirDevice) {
  const Loss loss({.breakpoints = {-1, 0, 2}, .slopes = {-3, -1, 1, 4}});
  const auto input = torch::linspace(-3, 3, 40).requires_grad_();
  const auto expected = pllf_loss(input, torch::zeros({40}), loss);
  for (const auto& name : devices()) {
    const auto moved = input.detach().to(torch::Device(name)).requires_grad_();
    const auto value =
        pllf_loss(moved, torch::zeros_like(moved), loss, {.weight = torch::ones_like(moved)});
    EXPECT_EQ(value.device(), moved.device());
    EXPECT_TRUE(value.cpu().allclose(expected));
    EXPECT_TRUE(gradient_of(value, moved)
                    .cpu()
                    .allclose(gradient_of(pllf_loss(input, torch::zeros({40}), loss), input)));
  }
}

TEST(Mlp, TheUsersModuleLearnsAndRepeatsInThreads) {
  Random random(5);
  const Dataset data = linear_data(random, 200, 3, 2, 0.1);
  const auto learner = nn::module_learner(
      [](int64_t inputs, int64_t outputs) {
        using namespace torch::nn;
        return nn::any_module(
            Sequential(Linear(inputs, 32), Tanh(), Dropout(0.1), Linear(32, outputs)));
      },
      {.epochs = 40, .batch = 50});
  const PiecewiseLoss objective(data, Loss::absolute());
  const auto model = learner.fit(data.features, objective);
  const auto expected = model->predict(data.features);
  EXPECT_LT(rms_difference(expected, data.labels), 0.3);
  std::vector<std::jthread> threads(4);
  for (auto& thread : threads) {
    thread = std::jthread([&] {
      EXPECT_EQ(learner.fit(data.features, objective)->predict(data.features), expected);
    });
  }
  const Scratch folder;
  EXPECT_EQ(learner.load(model->save(folder / "m"))->predict(data.features), expected);
}

TEST(Mlp, SavesAModuleThatRunsWithoutPllf) {
  Random random(6);
  Dataset data = linear_data(random, 100, 3, 2);
  auto x = data.features.values();
  x(5, 1) = static_cast<float>(kNaN);
  data.features = x;
  const auto model =
      nn::MlpLearner({.hidden = {8, 4}, .epochs = 20}).fit(data.features, SquaredError(data));
  const Scratch folder;
  pllf_torch_services.save_script(nn::Weights::read(model->save(folder / "m")), folder / "m.pt");
  auto module = torch::jit::load((folder / "m.pt").string());
  EXPECT_TRUE(module.forward({nn::to_tensor(x)})
                  .toTensor()
                  .allclose(tensor_of(model->predict(data.features)), 1e-5, 1e-5));
}

TEST(TorchLoss, CheckpointsKeepItsOptionsAndOnesOfL1LossStillLoad) {
  const auto holding = [](auto criterion) {
    auto module = std::make_shared<torch::nn::Module>();
    module->register_module("criterion", std::move(criterion));
    return module;
  };
  nn::PLLFLoss loaded(Loss::absolute());
  auto holder = holding(loaded);
  const auto y = torch::tensor({1.0, 1.0, kNaN});
  std::stringstream ours;
  std::stringstream theirs;
  torch::save(
      holding(nn::PLLFLoss(
          nn::PLLFLossOptions(Loss::under_over(9, 1)).reduction(torch::kSum).skip_missing(true))),
      ours);
  torch::save(holding(torch::nn::L1Loss()), theirs);
  for (auto* stream : {&ours, &theirs}) {
    torch::load(holder, *stream);
    EXPECT_EQ(loaded(torch::zeros({3}), y).item<double>(), 18);
  }
}

TEST(TorchLoss, IsAFloatUnderAutocast) {
  const Dataset data{.labels = {1, 2, {1000, 2000}}};
  const auto zeros = torch::zeros({1, 2}, torch::kHalf);
  at::autocast::set_autocast_enabled(at::kCPU, true);
  const auto squared = nn::objective_loss(SquaredError(data), zeros);
  const auto piecewise = nn::pllf_loss(zeros, zeros + 1000, Loss::under_over(100, 1));
  at::autocast::set_autocast_enabled(at::kCPU, false);
  EXPECT_EQ(squared.item<double>(), 2.5e6);
  EXPECT_EQ(piecewise.item<double>(), 1e5);
}

// Every loss, on a long table with gaps and per-row costs, in both C++ plugins.
TEST(Plugins, TrainUnderEveryLoss) {
  Random random(1);
  Matrix<float> x(600, 1);
  Dataset data{.labels = {600, 1}};
  for (size_t i = 0; i < 600; ++i) {
    data.labels[i] = 5 + (x[i] = static_cast<float>(random.normal())) + 0.3 * random.normal();
    if (i % 4 == 0) data.starts.push_back(i);
  }
  data.starts.push_back(600);
  data.features = x;
  const Dataset whole = data;
  const TopK problem({2});
  const Hindsight hindsight(problem, whole);
  for (size_t i = 0; i < 600; i += 17) data.labels[i] = kNaN;
  data.weights = uniform_vector(random, 600, 0.5, 2);
  data.under = {600, 1, uniform_vector(random, 600, 1, 1.5)};
  const double guessing = hindsight.regret(Matrix<double>(600, 1));
  const auto features = torch::from_blob(x.data(), {600, 1});

  for (const char* name : {"pllf", "margin", "spo+", "spo+report", "perturbed"}) {
    const auto objective = make_objective(LossChoice::named(name), problem, data);
    const auto matrix = xgb::make_matrix(x);
    const auto booster = xgb::make_booster(matrix.get(), {{"max_depth", "3"}, {"nthread", "1"}});
    const xgb::Objective plugin(*objective);
    for (int round = 0; round < 15; ++round) plugin.update(booster.get(), matrix.get(), round);
    const auto values = xgb::margins(booster.get(), matrix.get());
    EXPECT_LT(hindsight.regret({600, 1, {values.begin(), values.end()}}), 0.15 * guessing) << name;

    const auto slope = torch::full({1}, -1.0, torch::requires_grad());
    torch::optim::Adam adam({slope}, 0.2);
    for (int64_t first = 0; first < 150; first += 10) {
      adam.zero_grad();
      const auto predictions = 5 + slope * features.slice(0, 4 * first, 4 * first + 40);
      nn::objective_loss(*objective, predictions, torch::arange(first, first + 10)).backward();
      adam.step();
    }
    EXPECT_GT(slope.item<double>(), 0.5) << name;
  }
}

}  // namespace
}  // namespace pllf::test
