// The built-in network as a TorchScript module, which takes raw features and needs no pllf.

#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/serialization/import.h>

#include <fstream>

#include "pllf/nn/module.hpp"
#include "pllf/nn/torch_services.hpp"
#include "tensors.hpp"

namespace pllf::nn {
namespace {

void save_script(const Weights& weights, const std::filesystem::path& file) {
  const auto& [layers, scaling] = weights;
  torch::jit::Module module("Mlp");
  module.register_attribute("training", c10::BoolType::get(), false);
  for_each_part(scaling, [&](const char* name, const std::vector<double>& values) {
    module.register_buffer(name, torch::tensor(values, torch::kDouble));
  });
  std::string code =
      "def forward(self, x: Tensor) -> Tensor:\n"
      "    x = torch.nan_to_num((x.double() - self.mean) * self.factor, 0.0).float()\n";
  for (size_t k = 0; k < layers.size(); ++k) {
    const auto layer = to_tensor(layers[k]);
    module.register_parameter(concat("weight", k), layer.slice(1, 0, -1).clone(), false);
    module.register_parameter(concat("bias", k), layer.select(1, -1).clone(), false);
    code += concat("    x = torch.linear(", k == 0 ? "x" : "torch.relu(x)", ", self.weight", k,
                   ", self.bias", k, ")\n");
  }
  module.define(code + "    return self.constant + self.unit * x.double()\n");
  // Through memory, so that a failed write is one plain error.
  std::ostringstream bytes;
  module.save(bytes);
  std::ofstream out(file, std::ios::binary);
  require((out << bytes.view() << std::flush).good(), "cannot write ", file);
}

Weights read_script(const std::filesystem::path& file) try {
  const auto module = torch::jit::load(file.string());
  Weights weights;
  for_each_part(weights.scaling, [&](const char* name, std::vector<double>& values) {
    values = to_vector<double>(module.attr(name).toTensor());
  });
  for (size_t k = 0; module.hasattr(concat("weight", k)); ++k) {
    weights.layers.push_back(to_layer(module.attr(concat("weight", k)).toTensor(),
                                      module.attr(concat("bias", k)).toTensor()));
  }
  return weights;
} catch (const c10::Error& error) {
  fail(file, " is not a saved network: ", error.what_without_backtrace());
}

}  // namespace
}  // namespace pllf::nn

const pllf::nn::TorchServices pllf_torch_services{pllf::nn::save_script, pllf::nn::read_script,
                                                  pllf::nn::device_learner};
