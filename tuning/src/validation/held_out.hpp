#pragma once

#include "pllf/regret.hpp"

namespace pllf {

/// Some decisions that predictions are judged on. A series has one number for each.
class HeldOut {
 public:
  /// The `outliers` are sorted. The hindsight must outlive this.
  HeldOut(const Hindsight& whole, std::vector<size_t> decisions, std::span<const size_t> outliers,
          bool by_regret);
  HeldOut(const HeldOut&) = delete;
  HeldOut& operator=(const HeldOut&) = delete;

  /// A series for each: the regrets or, where too few decisions are complete for that, the squared
  /// errors.
  std::vector<std::vector<double>> scores(std::span<const Matrix<double>> predictions) const;
  /// Sets `errors` to a decision's, less what its items share. The predictions are less the
  /// `centres`.
  void relative_errors(size_t decision, std::span<const float> predictions,
                       std::span<const double> centres, std::span<double> errors) const;
  /// Decisions with some weight and all their labels, spread evenly, and enough to judge those by.
  const std::vector<size_t>& sample() const { return sample_; }
  /// For each of the sample, the sum of the squares of those, times its weight.
  std::vector<double> relative_squares(std::span<const float> predictions,
                                       std::span<const double> centres) const;
  /// With the weights that choices go by; 0 if nothing has any.
  double mean(std::span<const double> series) const;

  const Dataset& data() const { return data_; }
  const Problem& problem() const { return hindsight_.problem(); }
  const std::vector<size_t>& decisions() const { return decisions_; }
  /// A series of the weights that choices go by, with 0 for an outlier or an unknown score.
  const std::vector<double>& weights() const { return weights_; }
  /// The same with the outliers, which may be real, and so count in what is reported.
  const std::vector<double>& paid_weights() const { return paid_weights_; }
  bool by_regret() const { return by_regret_; }

 private:
  std::vector<size_t> decisions_, sample_;
  Dataset data_;
  Hindsight hindsight_;
  std::vector<double> weights_, paid_weights_;
  bool by_regret_;
  double rounding_error_;
};

}  // namespace pllf
