#include <fstream>
#include <nlohmann/json.hpp>

#include "pllf/nn/network.hpp"

namespace pllf::nn {

Weights Weights::read(const std::filesystem::path& file) try {
  const auto json = nlohmann::json::parse(std::ifstream(file));
  Weights weights;
  for_each_part(weights.scaling,
                [&](const char* name, std::vector<double>& part) { json.at(name).get_to(part); });
  for (const auto& layer : json.at("layers")) {
    std::vector<float> values;
    for (const auto& row : layer) values.insert(values.end(), row.begin(), row.end());
    weights.layers.emplace_back(layer.size(), layer.at(0).size(), std::move(values));
  }
  return weights;
} catch (const std::exception& error) {
  fail(file, " is not a saved network: ", error.what());
}

std::filesystem::path Weights::save(const std::filesystem::path& stem) const {
  nlohmann::json json;
  for_each_part(scaling, [&](const char* name, const auto& part) { json[name] = part; });
  for (const auto& layer : layers) {
    auto& rows = json["layers"].emplace_back();
    for (size_t i = 0; i < layer.rows(); ++i) rows.push_back(layer.row(i));
  }
  const auto path = std::filesystem::path(stem) += ".mlp.json";
  std::ofstream file(path);
  require((file << json << '\n' << std::flush).good(), "cannot write ", path);
  return path;
}

std::unique_ptr<Model> Weights::model() const {
  size_t width = scaling.inputs.mean.size();
  bool fits = !layers.empty() && scaling.inputs.factor.size() == width;
  for (const auto& layer : layers) {
    fits = fits && layer.cols() == width + 1;
    width = layer.rows();
  }
  require(fits && width == scaling.unit.size() && width == scaling.constant.size(),
          "a saved network is damaged: its layers and scaling do not fit together");
  return network_model(fused_network(layers, {}), scaling);
}

}  // namespace pllf::nn
