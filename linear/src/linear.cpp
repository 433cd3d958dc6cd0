#include "pllf/linear.hpp"

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "descent.hpp"
#include "interior_point.hpp"

namespace pllf {
namespace {

const PiecewiseLoss* as_convex(const Objective& objective) {
  const auto* piecewise = dynamic_cast<const PiecewiseLoss*>(&objective);
  for (size_t t = 0; piecewise != nullptr && t < objective.data().targets(); ++t) {
    if (!piecewise->loss(t).convex()) return nullptr;
  }
  return piecewise;
}

}  // namespace

Matrix<double> LinearModel::predict(const Features& features) const {
  const size_t cols = fills.size();
  require(features.cols() == cols, "the model takes ", cols, " features, not ", features.cols());
  constexpr size_t kPart = 64;
  Matrix<double> predictions(features.rows(), intercepts.size());
  Matrix<double> part(kPart, cols);
  for (size_t first = 0; first < features.rows(); first += kPart) {
    const size_t count = std::min(kPart, features.rows() - first);
    for (size_t i = 0; i < count; ++i) {
      std::ranges::copy(intercepts, predictions.row(first + i).begin());
      for (size_t j = 0; j < cols; ++j) {
        const float value = features.values()(first + i, j);
        part(i, j) = std::isnan(value) ? fills[j] : value;
      }
    }
    dense::add_dots({part.data(), count, cols}, block(coefficients),
                    {&predictions(first, 0), count, intercepts.size()});
  }
  return predictions;
}

std::filesystem::path LinearModel::save(const std::filesystem::path& stem) const {
  nlohmann::json json{{"intercepts", intercepts}, {"fills", fills}};
  for (size_t t = 0; t < intercepts.size(); ++t) {
    json["coefficients"].push_back(coefficients.row(t));
  }
  const auto path = std::filesystem::path(stem) += ".linear.json";
  std::ofstream file(path);
  require((file << json.dump(1) << '\n' << std::flush).good(), "cannot write ", path);
  return path;
}

std::unique_ptr<Model> LinearLearner::load(const std::filesystem::path& file) const {
  try {
    const auto json = nlohmann::json::parse(std::ifstream(file));
    auto model = std::make_unique<LinearModel>();
    json.at("intercepts").get_to(model->intercepts);
    json.at("fills").get_to(model->fills);
    std::vector<double> values;
    for (const auto& row : json.at("coefficients")) {
      values.insert(values.end(), row.begin(), row.end());
    }
    model->coefficients = {model->intercepts.size(), model->fills.size(), std::move(values)};
    return model;
  } catch (const std::exception& error) {
    fail(file, " is not a linear model: ", error.what());
  }
}

LinearLearner::LinearLearner(LinearOptions options) : options_(std::move(options)) {
  require(!options_.penalties.empty() &&
              std::ranges::all_of(options_.penalties, [](double p) { return p >= 0 && p < 1e100; }),
          "a linear learner needs at least one penalty, each finite and 0 or more");
  require(options_.iterations > 0 && options_.epochs > 0 && options_.rate > 0,
          "a linear learner's iterations, epochs and rate must be positive");
}

std::unique_ptr<Model> LinearLearner::fit(const Features& features, const Objective& objective,
                                          const FitOptions& options) const {
  const Baseline baseline(features, objective, options);
  const auto& design = features.derived<linear::Design>();
  linear::Descent descent(design, objective, baseline);
  linear::Weights weights = descent.least_squares(options_.penalties.front());
  if (!options.start.empty()) weights.setZero();
  const auto go_on = [&] {
    return (!options.checkpoint || options.checkpoint(design.model(weights, baseline))) &&
           !options.stop.stop_requested();
  };

  if (objective.calls_solver()) {
    descent.prepare(options_.penalties.back(), weights);
    linear::Weights iterate = weights;
    Random random(options.seed);
    for (int epoch = 1; epoch <= options_.epochs && !options.stop.stop_requested(); ++epoch) {
      descent.epoch(iterate, weights, options_, random);
      if (is_checkpoint(epoch, options_.epochs) && !go_on()) break;
    }
  } else {
    const auto* convex = options_.exact ? as_convex(objective) : nullptr;
    for (const double penalty : options_.penalties) {
      descent.prepare(penalty, weights);
      if (convex == nullptr) descent.quasi_newton(weights, options_.iterations, options.stop);
      for (size_t t = 0; convex != nullptr && t < baseline.unit.size(); ++t) {
        minimise_exactly(design, *convex, baseline, descent.ridge(), t, weights, options.stop);
      }
      if (!go_on()) break;
    }
  }
  return std::make_unique<LinearModel>(design.model(weights, baseline));
}

}  // namespace pllf
