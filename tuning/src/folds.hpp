#pragma once

#include <deque>
#include <limits>
#include <optional>

#include "pllf/tune.hpp"
#include "workbench.hpp"

namespace pllf {

/// The decisions that a search judges by, split into folds, without any fold that has no label to
/// fit for some target. A series has one number per validation decision, fold after fold.
class Folds {
 public:
  struct Split {
    Split(const Hindsight& whole, const Fold& fold, std::uint64_t seed);
    std::vector<std::vector<double>> regrets(std::span<const Matrix<double>> predictions) const;
    double squared_error(const Matrix<double>& predictions) const;

    Dataset training, validation;
    Hindsight fitted, judged;
    Workbench bench;
    Views held_out;
    size_t start = 0;  ///< In a series.
    double weight = 0;
  };

  /// The data and the problem must outlive it.
  Folds(const Dataset& data, const Problem& problem, const TuneOptions& options);

  /// Its scores are the seconds, the last stage's series, and then each stage's weighted sums of
  /// regret and of squared error. With `every_stage` it has the stages' predictions too.
  JobResult run(const Job& job, const std::stop_token& stop) const;

  /// With no regret above three times the 99th percentile of the mistakes made without features.
  /// Choices go by these, since a single wild label would otherwise make them all by luck.
  std::vector<double> capped(std::vector<double> regrets) const;

  size_t size() const { return splits_.size(); }
  const Split& operator[](size_t k) const { return splits_[k]; }
  /// Of all the data, or of the sample that stands for it.
  const Hindsight& hindsight() const { return *hindsight_; }
  /// A series of the decisions' positions in all the data.
  const std::vector<size_t>& positions() const { return positions_; }
  /// A series of weights, with 0 where the regret is unknown.
  const std::vector<double>& weights() const { return weights_; }
  /// The regrets of predicting what is usual for each item.
  const std::vector<double>& regrets_without_features() const { return without_features_; }
  /// Whether enough decisions are complete to choose by regret.
  bool can_judge_regret() const;

 private:
  std::vector<double> judge_usual_values() const;

  Dataset sample_;
  std::optional<Hindsight> hindsight_;
  std::deque<Split> splits_;
  std::vector<size_t> positions_;
  std::vector<double> weights_, without_features_;
  double cap_ = std::numeric_limits<double>::infinity();
  bool stages_;
};

inline void require_wanted(const TuneOptions& options) {
  require(!options.abandon.stop_requested(), "the search was abandoned");
}

}  // namespace pllf
