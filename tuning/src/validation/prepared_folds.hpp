#pragma once

#include <deque>
#include <optional>

#include "model/candidate_fitter.hpp"
#include "pllf/tune.hpp"

namespace pllf {

/// The decisions that a search judges by, split into folds, without any fold that has no label to
/// fit for some target. A series has one number per validation decision, fold after fold.
class PreparedFolds {
 public:
  struct PreparedFold {
    PreparedFold(const Hindsight& whole, const Fold& fold, std::span<const size_t> outliers,
                 const TuneOptions& options);
    std::vector<std::vector<double>> regrets(std::span<const Matrix<double>> predictions) const;
    double squared_error(const Matrix<double>& predictions) const;

    Dataset training, validation;
    Hindsight fitted, judged;
    CandidateFitter fitter;
    FeatureCache held_out;
    size_t start = 0;  ///< In a series.
    double weight = 0;
  };

  /// The data and the problem must outlive it.
  PreparedFolds(const Dataset& data, const Problem& problem, const TuneOptions& options);

  /// Its scores are the seconds, the last stage's series, and then each stage's weighted sums of
  /// regret and of squared error. With `every_stage` it has the stages' predictions too.
  JobResult run(const Job& job, const std::stop_token& stop) const;

  size_t size() const { return splits_.size(); }
  const PreparedFold& operator[](size_t k) const { return splits_[k]; }
  /// Of all the data, or of the sample that stands for it.
  const Hindsight& hindsight() const { return *hindsight_; }
  /// A series of the decisions' positions in all the data.
  const std::vector<size_t>& positions() const { return positions_; }
  /// The positions in all the data of the decisions that no fit and no choice is to go by.
  const std::vector<size_t>& outliers() const { return outliers_; }
  /// A series of the weights that choices go by, with 0 for an outlier or an unknown regret.
  const std::vector<double>& weights() const { return weights_; }
  /// The same with the outliers, which may be real, and so count in what is reported.
  const std::vector<double>& paid_weights() const { return paid_weights_; }
  /// A series, or empty.
  const std::vector<double>& dates() const { return dates_; }
  /// Per fold, the predictions of what is usual for each item.
  std::vector<Matrix<double>> usual_values() const;
  /// Whether enough decisions are complete to choose by regret.
  bool can_judge_regret() const;

 private:
  Dataset sample_;
  std::optional<Hindsight> hindsight_;
  std::deque<PreparedFold> splits_;
  std::vector<size_t> positions_, outliers_;
  std::vector<double> weights_, paid_weights_, dates_;
  bool stages_;
};

inline void require_wanted(const TuneOptions& options) {
  require(!options.abandon.stop_requested(), "the search was abandoned");
}

}  // namespace pllf
