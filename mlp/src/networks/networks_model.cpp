#include "networks/networks_model.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "pllf/descent_steps.hpp"

namespace pllf::dense {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ramps, counts, centre, factor, reach, gap)
}  // namespace pllf::dense

namespace pllf::nn {

void transpose(dense::Block<const float> from, dense::Block<float> to) {
  for (size_t i = 0; i < to.rows; ++i) {
    for (size_t j = 0; j < to.cols; ++j) to.row(i)[j] = from.row(j)[i];
  }
}

dense::Block<float> SmoothPass::forward(const Layers& layers, dense::Block<const float> inputs,
                                        bool training) {
  values_.resize(layers.size());
  slopes_.resize(layers.size());
  for (size_t k = 0; k + 1 < layers.size(); ++k) {
    const size_t width = layers[k].cols();
    const auto all = values_[k].resize(inputs.rows, width + 1);
    dense::multiply(inputs, block(layers[k]), all.columns(0, width));
    dense::activate(all.columns(0, width), slopes_[k].resize(training ? inputs.rows : 0, width));
    for (size_t i = 0; i < all.rows; ++i) all.row(i)[width] = 1;
    inputs = all;
  }
  const auto outputs = values_.back().resize(inputs.rows, layers.back().cols());
  dense::multiply(inputs, block(layers.back()), outputs);
  return outputs;
}

void SmoothPass::backward(const Layers& layers, dense::Block<const float> inputs,
                          Layers& gradient) {
  for (size_t k = layers.size(); k-- > 0;) {
    const auto outer = values_[k].block().columns(0, layers[k].cols());
    dense::multiply(k == 0 ? inputs : values_[k - 1].block(), outer, block(gradient[k]),
                    dense::Product::turned);
    if (k == 0) break;
    const auto inner = values_[k - 1].block().columns(0, layers[k - 1].cols());
    transpose(block(layers[k]), turned_.resize(outer.cols, inner.cols));
    dense::multiply(outer, turned_.block(), inner);
    dense::scale(inner, slopes_[k - 1].block());
  }
}

Matrix<double> NetworksModel::predict(const Features& features) const {
  require(features.cols() == inputs.features(), "the model takes ", inputs.features(),
          " features, not ", features.cols());
  constexpr size_t kPart = 48;
  Matrix<double> predictions(features.rows(), unit.size());
  dense::Panel<float> storage;
  SmoothPass pass;
  for (size_t first = 0; first < features.rows(); first += kPart) {
    const auto rows = index_range(first, std::min(first + kPart, features.rows()));
    const auto codes = inputs.write(features, rows, storage);
    for (const size_t row : rows) std::ranges::copy(constant, predictions.row(row).begin());
    for (const Layers& layers : networks) {
      const auto outputs = pass.forward(layers, codes, false);
      for (size_t t = 0; t < outputs.cols; ++t) {
        const double share = unit[t] / static_cast<double>(networks.size());
        for (size_t i = 0; i < rows.size(); ++i) {
          predictions(first + i, t) += share * outputs.row(i)[t];
        }
      }
    }
  }
  return predictions;
}

std::filesystem::path NetworksModel::save(const std::filesystem::path& stem) const {
  nlohmann::json json{{"inputs", inputs.ramps}, {"constant", constant}, {"unit", unit}};
  for (const Layers& layers : networks) {
    auto& saved = json["networks"].emplace_back();
    for (const auto& layer : layers) saved.push_back(std::span(layer.data(), layer.size()));
  }
  const auto path = std::filesystem::path(stem) += ".networks.cbor";
  std::ofstream file(path, std::ios::binary);
  nlohmann::json::to_cbor(json, file);
  require(file.flush().good(), "cannot write ", path);
  return path;
}

std::unique_ptr<NetworksModel> NetworksModel::read(const std::filesystem::path& file) try {
  const auto json = nlohmann::json::from_cbor(std::ifstream(file, std::ios::binary));
  auto model = std::make_unique<NetworksModel>();
  json.at("inputs").get_to(model->inputs.ramps);
  json.at("constant").get_to(model->constant);
  json.at("unit").get_to(model->unit);
  const dense::Ramps& ramps = model->inputs.ramps;
  size_t count = 0;
  for (const size_t own : ramps.counts) count += std::min(own, ramps.centre.size() + 1);
  for (const auto* each : {&ramps.centre, &ramps.factor, &ramps.reach, &ramps.gap}) {
    require(each->size() == count, "its inputs are amiss");
  }
  for (const auto& saved : json.at("networks")) {
    Layers& layers = model->networks.emplace_back();
    size_t width = model->inputs.size();
    for (const auto& weights : saved) {
      width = layers.emplace_back(width + 1, weights.size() / (width + 1), weights).cols();
    }
    require(!layers.empty() && width == model->unit.size(),
            "a network has too many or few outputs");
  }
  require(model->constant.size() == model->unit.size(), "its scaling is amiss");
  return model;
} catch (const std::exception& error) {
  fail(file, " is not a file of networks: ", error.what());
}

}  // namespace pllf::nn
