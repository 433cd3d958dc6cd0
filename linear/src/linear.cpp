#include "pllf/linear.hpp"

#include <cmath>
#include <fstream>
#include <limits>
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

// Whether every row counts alike in a squared error, so that the design solves it outright.
bool has_closed_form(const Objective& objective) {
  return dynamic_cast<const SquaredError*>(&objective) != nullptr && objective.weights().empty() &&
         std::ranges::none_of(objective.data().labels, [](double y) { return std::isnan(y); });
}

}  // namespace

Matrix<double> LinearModel::predict(const Features& features) const {
  const size_t cols = fills.size();
  require(features.cols() == cols, "the model takes ", cols, " features, not ", features.cols());
  constexpr size_t kPart = 32;
  Matrix<double> predictions(features.rows(), intercepts.size());
  dense::Panel<double> storage;
  for (size_t first = 0; first < features.rows(); first += kPart) {
    const auto part = storage.resize(std::min(kPart, features.rows() - first), cols);
    for (size_t i = 0; i < part.rows; ++i) {
      std::ranges::copy(intercepts, predictions.row(first + i).begin());
      const float* from = features.values().row(first + i).data();
      double* to = part.row(i);
      for (size_t j = 0; j < cols; ++j) {
        const double value = from[j];
        const double fill = fills[j];
        to[j] = value == value ? value : fill;
      }
    }
    dense::add_dots(part, block(coefficients), block(predictions).part(first, part.rows));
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
  require(options_.iterations > 0 && options_.epochs > 0 && options_.rate > 0 &&
              std::isfinite(options_.rate),
          "a linear learner's iterations, epochs and rate must be positive and finite");
}

std::unique_ptr<Model> LinearLearner::fit(const Features& features, const Objective& objective,
                                          const FitOptions& options) const {
  const StartingPoint origin(features, objective, options);
  const auto& design = features.derived<linear::Design>();
  auto penalties = options_.penalties;
  if (options_.choose) penalties.assign(1, design.best_penalty(features, objective, penalties));
  linear::Weights weights =
      linear::Weights::Zero(Eigen::Index(origin.unit.size()), design.roughness.size());
  const auto go_on = [&] {
    return (!options.checkpoint || options.checkpoint(design.model(weights, origin))) &&
           !options.stop.stop_requested();
  };
  if (has_closed_form(objective)) {
    const auto best =
        design.least_squares(features, objective, origin, std::numeric_limits<double>::infinity());
    for (const double penalty : penalties) {
      weights = design.shrunk(best, penalty);
      if (!go_on()) break;
    }
    return std::make_unique<LinearModel>(design.model(weights, origin));
  }

  if (options.start.empty()) {
    // Clipped, so that a wild label cannot throw the start of a robust loss.
    weights =
        design.shrunk(design.least_squares(features, objective, origin, 8), penalties.front());
  }
  linear::Descent descent(features, objective, origin);
  if (objective.calls_solver()) {
    descent.prepare(penalties.back(), weights);
    linear::Weights iterate = weights;
    Random random(options.seed);
    for (int epoch = 1; epoch <= options_.epochs && !options.stop.stop_requested(); ++epoch) {
      descent.epoch(iterate, weights, options_, random);
      if (is_checkpoint(epoch, options_.epochs) && !go_on()) break;
    }
  } else {
    const auto* convex = options_.exact ? as_convex(objective) : nullptr;
    for (const double penalty : penalties) {
      descent.prepare(penalty, weights);
      if (convex == nullptr) descent.quasi_newton(weights, options_.iterations, options.stop);
      for (size_t t = 0; convex != nullptr && t < origin.unit.size(); ++t) {
        linear::minimise_exactly(features, *convex, origin, descent.ridge(), t, weights,
                                 options.stop);
      }
      if (!go_on()) break;
    }
  }
  return std::make_unique<LinearModel>(design.model(weights, origin));
}

}  // namespace pllf
