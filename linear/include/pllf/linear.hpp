#pragma once

#include <utility>
#include <vector>

#include "pllf/learner.hpp"

namespace pllf {

/// prediction[t] = intercepts[t] + coefficients.row(t) . features, in the features' own units.
class LinearModel final : public Model {
 public:
  Matrix<double> predict(const Features& features) const override;
  /// Writes the three members as JSON.
  std::filesystem::path save(const std::filesystem::path& stem) const override;

  Matrix<double> coefficients;  ///< [targets, features]
  std::vector<double> intercepts;
  std::vector<double> fills;  ///< Per feature, what stands in for a gap: its training mean.
};

struct LinearOptions {
  /// Ridge penalties on the standardised coefficients, as a share of the loss's curvature: at 1,
  /// a lone feature's coefficient is halved. Each is a stage, so list the strongest first.
  std::vector<double> penalties = {0};
  /// Whether only one of them is used: that under which least squares would best predict the labels
  /// of new rows, by generalised cross-validation.
  bool choose = false;
  /// Whether a convex piecewise loss is minimised exactly, or smoothed like any other.
  bool exact = true;
  int iterations = 200;  ///< The most quasi-Newton steps for each penalty.

  /// An objective that calls a solver is minimised by averaged stochastic steps under the last
  /// penalty, and its stages are epochs.
  int epochs = 8;
  size_t batch = 32;  ///< Decisions per step.
  double rate = 0.5;  ///< The first step, as a share of the largest safe one.

  void fields(auto visit) {
    visit("penalties", penalties);
    visit("choose", choose);
    visit("exact", exact);
    visit("iterations", iterations);
    visit("epochs", epochs);
    visit("batch", batch);
    visit("rate", rate);
  }
};

/// Fits a `LinearModel`. Among collinear features it gives the solution of least norm.
class LinearLearner final : public Learner {
 public:
  explicit LinearLearner(LinearOptions options = {});

  std::unique_ptr<Model> fit(const Features& features, const Objective& objective,
                             const FitOptions& options = {}) const override;
  std::string name() const override { return "linear"; }
  Parameters parameters() const override { return to_parameters(options_); }
  std::unique_ptr<Model> load(const std::filesystem::path& file) const override;

 private:
  LinearOptions options_;
};

}  // namespace pllf
