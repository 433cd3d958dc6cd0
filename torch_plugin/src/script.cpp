// The built-in network as a TorchScript module, which takes raw features and needs no pllf.

#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/serialization/import.h>

#include <fstream>

#include "tensors.hpp"

namespace pllf::nn {

void save_script(const std::filesystem::path& file, const Layers& layers, const Scaling& scaling) {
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

Layers load_script(const std::filesystem::path& file, Scaling& scaling) try {
  const auto module = torch::jit::load(file.string());
  for_each_part(scaling, [&](const char* name, std::vector<double>& values) {
    values = to_vector<double>(module.attr(name).toTensor());
  });
  Layers layers;
  size_t width = scaling.inputs.mean.size();
  for (size_t k = 0; module.hasattr(concat("weight", k)); ++k) {
    const auto weight = module.attr(concat("weight", k)).toTensor();
    const auto bias = module.attr(concat("bias", k)).toTensor();
    layers.push_back(to_matrix(torch::cat({weight, bias.unsqueeze(1)}, 1)));
    require(layers[k].cols() == width + 1, file, " is damaged: its layers do not fit together");
    width = layers[k].rows();
  }
  require(!layers.empty() && width == scaling.unit.size() && width == scaling.constant.size() &&
              scaling.inputs.factor.size() == scaling.inputs.mean.size(),
          file, " is damaged: its scaling does not fit its layers");
  return layers;
} catch (const c10::Error& error) {
  fail(file, " is not a saved network: ", error.what_without_backtrace());
}

}  // namespace pllf::nn
