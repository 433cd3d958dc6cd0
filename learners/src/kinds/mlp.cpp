#include <dlfcn.h>

#include <algorithm>

#include "pllf/learners.hpp"
#include "pllf/nn/torch_services.hpp"

namespace pllf {
namespace {

// Merely linking LibTorch would add its start-up time to every command. Null if it is not there.
const nn::TorchServices* find_torch() {
  static void* const library = dlopen(PLLF_TORCH_LIBRARY, RTLD_LAZY);
  if (library == nullptr) return nullptr;
  return static_cast<const nn::TorchServices*>(dlsym(library, "pllf_torch_services"));
}

const nn::TorchServices& torch_for(const std::string& purpose) {
  require(find_torch() != nullptr, purpose,
          " needs pllf's torch component, " PLLF_TORCH_LIBRARY ", and LibTorch");
  return *find_torch();
}

// Steps of 64 decisions, or of fewer if that is over 256 rows.
Parameters network_for(const Dataset& data) {
  const size_t batch =
      std::clamp<size_t>(256 * data.decisions() / std::max<size_t>(data.rows(), 1), 1, 64);
  return {{"epochs", data.rows() > 10'000 ? "16" : "64"},
          {"batch", to_text(batch)},
          {"rate", "0.003"},
          {"weight_decay", "0.001"}};
}

LearnerKind::Made make_network(const Parameters& parameters, const std::string& device) {
  const auto options = from_parameters<nn::MlpOptions>(parameters);
  return std::make_shared<nn::MlpLearner>(
      device == "cpu" ? nn::MlpLearner(options)
                      : torch_for("an MLP on " + device).device_learner(device, options));
}

// Format 1 kept its networks as TorchScript.
std::unique_ptr<Model> load_network(const std::filesystem::path& file) {
  return (file.extension() == ".pt" ? torch_for(file.string()).read_script(file)
                                    : nn::Weights::read(file))
      .model();
}

// Without LibTorch there is nobody to read it either.
void export_script(const std::filesystem::path& file) {
  if (find_torch() == nullptr) return;
  find_torch()->save_script(nn::Weights::read(file),
                            file.parent_path() / file.stem().replace_extension(".pt"));
}

}  // namespace

template <>
LearnerKind describe_learner<struct MlpTag>() {
  return {.name = "mlp",
          .on_device = true,
          .portable = true,
          .make = make_network,
          .for_search =
              [](const Dataset& data, const std::string& device) {
                return make_network(network_for(data), device);
              },
          // The paper does not scale its targets, whose size is about 75. Ours are brought to that
          // size.
          .for_paper = {{"target_size", "75"}},
          .load = load_network,
          .export_model = export_script,
          .exported_as = ".pt"};
}

}  // namespace pllf
