// Networks that train by autograd: a user's own module, or the built-in one on another device.

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <torch/cuda.h>
#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/linear.h>
#include <torch/optim/adam.h>
#include <torch/serialize/archive.h>

#include <mutex>
#include <utility>

#include "pllf/nn/module.hpp"
#include "pllf/nn/network.hpp"
#include "pllf/random.hpp"
#include "tensors.hpp"

namespace pllf::nn {
namespace {

// Modules draw their weights and dropout masks from LibTorch's one global generator. This runs
// `work` alone on it under a seed, puts its state back, and returns whether anything was drawn.
bool with_seed(std::uint64_t seed, const std::function<void()>& work) {
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  auto generator = at::detail::getDefaultCPUGenerator();
  const auto before = generator.get_state();
  generator.set_current_seed(seed);
  const auto seeded = generator.get_state();
  work();
  const bool drew = !generator.get_state().equal(seeded);
  generator.set_state(before);
  return drew;
}

// Fits run side by side, and a sum split among threads would round by their number.
class OneThread {
 public:
  OneThread() { at::set_num_threads(1); }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;
  ~OneThread() { at::set_num_threads(before_); }

 private:
  int before_ = at::get_num_threads();
};

torch::nn::AnyModule build(const ModuleFactory& make, size_t inputs, size_t outputs,
                           std::uint64_t seed) {
  torch::nn::AnyModule module;
  with_seed(seed,
            [&] { module = make(static_cast<int64_t>(inputs), static_cast<int64_t>(outputs)); });
  require(!module.ptr()->parameters().empty(), "the module has no parameters to train");
  return module;
}

class AutogradNetwork : public Network {
 public:
  AutogradNetwork(torch::nn::AnyModule module, size_t outputs, const MlpOptions& options,
                  std::uint64_t seed)
      : module_(std::move(module)),
        adam_(module_.ptr()->parameters(),
              torch::optim::AdamOptions(options.rate).weight_decay(options.weight_decay)),
        like_(module_.ptr()->parameters().front().options()),
        width_(static_cast<int64_t>(outputs)),
        random_(seed) {}

  void predict(Values inputs, dense::Block<float> outputs) const override {
    const std::scoped_lock lock(mutex_);
    const OneThread one_thread;
    const torch::NoGradGuard no_grad;
    module_.ptr()->eval();
    view_of(outputs).copy_(run(inputs).t());
  }

  void forward(Values inputs, dense::Block<float> outputs) override {
    const OneThread one_thread;
    const torch::AutoGradMode grad(true);
    module_.ptr()->train();
    const auto work = [&] { outputs_ = run(inputs); };
    if (stochastic_) {
      stochastic_ = with_seed(random_.bits(), work);
    } else {
      work();
    }
    view_of(outputs).copy_(outputs_.detach().t());
  }

  void step(Values /*inputs*/, Values gradient) override {
    const OneThread one_thread;
    adam_.zero_grad();
    outputs_.backward(view_of(gradient).t().to(like_));
    adam_.step();
  }

  std::filesystem::path save(const std::filesystem::path& stem,
                             const Scaling& scaling) const override {
    const auto file = std::filesystem::path(stem) += ".pt";
    torch::serialize::OutputArchive archive;
    module_.ptr()->save(archive);
    for_each_part(scaling, [&](const char* name, const std::vector<double>& values) {
      archive.write(concat("pllf_", name), torch::tensor(values, torch::kDouble), true);
    });
    archive.save_to(file.string());
    return file;
  }

 protected:
  std::vector<torch::Tensor> parameters() const { return module_.ptr()->parameters(); }

 private:
  torch::Tensor run(Values inputs) const {
    const auto x = view_of(inputs).slice(0, 0, -1).t().contiguous().to(like_);
    auto y = module_.forward(x);
    require(y.dim() == 2 && y.size(0) == x.size(0) && y.size(1) == width_,
            "the module gave the shape ", y.sizes(), ", but must give [", x.size(0), ", ", width_,
            "]");
    return y;
  }

  mutable std::mutex mutex_;
  mutable torch::nn::AnyModule module_;
  torch::optim::Adam adam_;
  torch::TensorOptions like_;
  int64_t width_;
  Random random_;
  bool stochastic_ = true;
  torch::Tensor outputs_;
};

class ModuleEngine final : public Engine {
 public:
  explicit ModuleEngine(ModuleFactory make_module) : make_module_(std::move(make_module)) {}

  std::unique_ptr<Network> make(Layers start, const MlpOptions& options,
                                std::uint64_t seed) const override {
    const size_t outputs = start.back().rows();
    return std::make_unique<AutogradNetwork>(
        build(make_module_, start.front().cols() - 1, outputs, seed), outputs, options, seed);
  }

  std::unique_ptr<Model> load(const std::filesystem::path& file) const override try {
    torch::serialize::InputArchive archive;
    archive.load_from(file.string());
    Scaling scaling;
    for_each_part(scaling, [&](const char* name, std::vector<double>& values) {
      torch::Tensor saved;
      archive.read(concat("pllf_", name), saved, true);
      values = to_vector<double>(saved);
    });
    auto module = build(make_module_, scaling.inputs.mean.size(), scaling.unit.size(), 0);
    module.ptr()->load(archive);
    return network_model(
        std::make_unique<AutogradNetwork>(std::move(module), scaling.unit.size(), MlpOptions{}, 0),
        scaling);
  } catch (const c10::Error& error) {
    fail(file, " does not hold this module: ", error.what_without_backtrace());
  }

  std::string name() const override { return "module"; }

 private:
  ModuleFactory make_module_;
};

class DeviceNetwork final : public AutogradNetwork {
 public:
  using AutogradNetwork::AutogradNetwork;

  std::filesystem::path save(const std::filesystem::path& stem,
                             const Scaling& scaling) const override {
    Weights weights{.scaling = scaling};
    const auto all = parameters();
    for (size_t k = 0; k < all.size(); k += 2) {
      weights.layers.push_back(to_layer(all[k], all[k + 1]));
    }
    return weights.save(stem);
  }
};

class DeviceEngine final : public Engine {
 public:
  explicit DeviceEngine(const torch::Device& device) : device_(device) {}

  std::unique_ptr<Network> make(Layers start, const MlpOptions& options,
                                std::uint64_t seed) const override {
    torch::nn::Sequential stack;
    with_seed(seed, [&] {
      for (const auto& layer : start) {
        if (!stack->is_empty()) stack->push_back(torch::nn::ReLU());
        const auto values = to_tensor(layer);
        torch::nn::Linear linear(values.size(1) - 1, values.size(0));
        linear->weight.set_data(values.slice(1, 0, -1).clone());
        linear->bias.set_data(values.select(1, -1).clone());
        stack->push_back(linear);
      }
    });
    stack->to(device_);
    return std::make_unique<DeviceNetwork>(any_module(stack), start.back().rows(), options, seed);
  }

 private:
  torch::Device device_;
};

}  // namespace

MlpLearner module_learner(ModuleFactory make_module, MlpOptions options) {
  require(make_module != nullptr, "a module learner needs a function that makes the module");
  require(
      options.hidden.empty() || options.hidden == MlpOptions().hidden,
      "`hidden` shapes the built-in network only; leave it out, and give your module its layers");
  return {std::make_shared<ModuleEngine>(std::move(make_module)), std::move(options)};
}

MlpLearner device_learner(const std::string& device, MlpOptions options) try {
  const torch::Device place(device);
  require(!place.is_cuda() || std::max<int>(place.index(), 0) < torch::cuda::device_count(),
          "the MLP cannot train on \"", device,
          "\": LibTorch was built without CUDA or finds no such GPU; use the device cpu");
  return {std::make_shared<DeviceEngine>(place), std::move(options)};
} catch (const c10::Error& error) {
  fail("there is no device \"", device, "\": ", error.what_without_backtrace());
}

}  // namespace pllf::nn
