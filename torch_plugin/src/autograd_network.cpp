// A user's own module, trained by autograd.

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <torch/nn/modules/container/any.h>
#include <torch/optim/adam.h>
#include <torch/serialize/archive.h>

#include <mutex>
#include <utility>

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

class AutogradNetwork final : public Network {
 public:
  AutogradNetwork(torch::nn::AnyModule module, size_t outputs, const MlpOptions& options,
                  std::uint64_t seed)
      : module_(std::move(module)),
        adam_(module_.ptr()->parameters(),
              torch::optim::AdamOptions(options.rate).weight_decay(options.weight_decay)),
        like_(module_.ptr()->parameters().front().options()),
        width_(static_cast<int64_t>(outputs)),
        random_(seed) {}

  Matrix<float> predict(const Matrix<float>& inputs) const override {
    const std::scoped_lock lock(mutex_);
    const OneThread one_thread;
    const torch::NoGradGuard no_grad;
    module_.ptr()->eval();
    return to_matrix(run(inputs).t());
  }

  void forward(const Matrix<float>& inputs, Matrix<float>& outputs) override {
    const OneThread one_thread;
    const torch::AutoGradMode grad(true);
    module_.ptr()->train();
    const auto work = [&] { outputs_ = run(inputs); };
    if (stochastic_) {
      stochastic_ = with_seed(random_.bits(), work);
    } else {
      work();
    }
    outputs = to_matrix(outputs_.t());
  }

  void step(const Matrix<float>& /*inputs*/, const Matrix<float>& gradient) override {
    const OneThread one_thread;
    adam_.zero_grad();
    outputs_.backward(to_tensor(gradient).t().to(like_));
    adam_.step();
  }

  void save(const std::filesystem::path& file, const Scaling& scaling) const override {
    torch::serialize::OutputArchive archive;
    module_.ptr()->save(archive);
    for_each_part(scaling, [&](const char* name, const std::vector<double>& values) {
      archive.write(concat("pllf_", name), torch::tensor(values, torch::kDouble), true);
    });
    archive.save_to(file.string());
  }

 private:
  torch::Tensor run(const Matrix<float>& inputs) const {
    const auto x = to_tensor(inputs).slice(0, 0, -1).t().contiguous().to(like_);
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

}  // namespace

std::unique_ptr<Network> autograd_network(const ModuleFactory& make, size_t inputs, size_t outputs,
                                          const MlpOptions& options, std::uint64_t seed) {
  return std::make_unique<AutogradNetwork>(build(make, inputs, outputs, seed), outputs, options,
                                           seed);
}

std::unique_ptr<Network> load_autograd_network(const ModuleFactory& make,
                                               const std::filesystem::path& file,
                                               Scaling& scaling) try {
  torch::serialize::InputArchive archive;
  archive.load_from(file.string());
  for_each_part(scaling, [&](const char* name, std::vector<double>& values) {
    torch::Tensor saved;
    archive.read(concat("pllf_", name), saved, true);
    values = to_vector<double>(saved);
  });
  auto module = build(make, scaling.inputs.mean.size(), scaling.unit.size(), 0);
  module.ptr()->load(archive);
  return std::make_unique<AutogradNetwork>(std::move(module), scaling.unit.size(), MlpOptions{}, 0);
} catch (const c10::Error& error) {
  fail(file, " does not hold this module: ", error.what_without_backtrace());
}

}  // namespace pllf::nn
