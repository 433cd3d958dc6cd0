// The file is CBOR, since a forest as text would be slow to read. Each tree lists its nodes'
// features and thresholds in the order of a walk that goes left first, and its leaves' values.

#include "tree_model.hpp"

#include <cmath>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>

namespace pllf::trees {
namespace {

using nlohmann::json;
constexpr int kLeaf = -1;

json tree_to_json(const Tree& tree) {
  std::vector<int> features;
  std::vector<float> thresholds;
  for (std::vector<std::uint32_t> open{0}; !open.empty();) {
    const std::uint32_t at = open.back();
    open.pop_back();
    const Tree::Node& node = tree.nodes[at];
    features.push_back(node.next == at ? kLeaf : static_cast<int>(node.feature));
    if (node.next == at) continue;
    thresholds.push_back(node.threshold);
    open.insert(open.end(), {node.next + 1, node.next});
  }
  return {{"features", features}, {"thresholds", thresholds}, {"values", tree.values}};
}

Tree tree_from_json(const json& saved, size_t inputs, size_t targets) {
  Tree tree{.nodes = {{}}, .values = saved.at("values")};
  const json& thresholds = saved.at("thresholds");
  std::vector<std::uint32_t> open{0};
  std::uint32_t leaves = 0;
  for (const int feature : saved.at("features")) {
    require(!open.empty() && feature >= kLeaf && std::cmp_less(feature, inputs), "a node is amiss");
    const std::uint32_t at = open.back();
    open.pop_back();
    const auto next = static_cast<std::uint32_t>(tree.nodes.size());
    if (feature == kLeaf) {
      tree.nodes[at] = {0, std::numeric_limits<float>::infinity(), at, leaves++};
      continue;
    }
    tree.nodes.resize(next + 2);
    tree.nodes[at] = {static_cast<std::uint32_t>(feature), thresholds.at(next / 2), next, 0};
    open.insert(open.end(), {next + 1, next});
  }
  require(open.empty() && tree.values.size() == leaves * targets, "a tree's leaves are amiss");
  return tree;
}

}  // namespace

Matrix<double> TreeModel::predict(const Features& features) const {
  require(features.cols() == inputs, "the model takes ", inputs, " features, not ",
          features.cols());
  Matrix<double> predictions(features.rows(), constant.size());
  for (size_t i = 0; i < predictions.rows(); ++i) {
    std::ranges::copy(constant, predictions.row(i).begin());
  }
  add_trees(trees, features.values(), predictions);
  return predictions;
}

std::filesystem::path TreeModel::save(const std::filesystem::path& stem) const {
  const auto path = std::filesystem::path(stem) += ".trees.cbor";
  json saved{{"inputs", inputs}, {"constant", constant}, {"trees", json::array()}};
  for (const Tree& tree : trees) saved["trees"].push_back(tree_to_json(tree));
  std::ofstream file(path, std::ios::binary);
  json::to_cbor(saved, file);
  require(file.flush().good(), "cannot write ", path);
  return path;
}

std::unique_ptr<TreeModel> TreeModel::read(const std::filesystem::path& file) try {
  const auto saved = json::from_cbor(std::ifstream(file, std::ios::binary));
  auto model = std::make_unique<TreeModel>();
  saved.at("inputs").get_to(model->inputs);
  saved.at("constant").get_to(model->constant);
  require(model->inputs > 0 && !model->constant.empty(), "it has no features or no targets");
  for (const auto& tree : saved.at("trees")) {
    model->trees.push_back(tree_from_json(tree, model->inputs, model->constant.size()));
  }
  return model;
} catch (const std::exception& error) {
  fail(file, " is not a file of trees: ", error.what());
}

}  // namespace pllf::trees
