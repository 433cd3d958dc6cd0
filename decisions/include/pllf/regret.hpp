#pragma once

#include <span>
#include <vector>

#include "pllf/problem.hpp"

/// Whole datasets of decisions, solved in parallel.
namespace pllf {

/// The variables of each decision of a dataset.
class Decisions {
 public:
  Decisions(const Problem& problem, const Dataset& data, size_t targets);

  size_t size() const { return starts_.size() - 1; }
  std::span<double> operator[](size_t i) {
    return std::span(variables_).subspan(starts_[i], starts_[i + 1] - starts_[i]);
  }
  std::span<const double> operator[](size_t i) const {
    return std::span(variables_).subspan(starts_[i], starts_[i + 1] - starts_[i]);
  }

 private:
  std::vector<size_t> starts_;
  std::vector<double> variables_;
};

/// Throws `DecisionError` for the first decision that the problem cannot solve.
void check(const Problem& problem, const Dataset& data, size_t targets);

/// The best decisions for `values`, [rows, targets]. `data` needs no labels.
Decisions decide(const Problem& problem, const Dataset& data, const Matrix<double>& values);

/// The best decisions under the true labels, solved once. The problem and data must outlive it.
class Hindsight {
 public:
  Hindsight(const Problem& problem, const Dataset& data);
  Hindsight(const Problem&, Dataset&&) = delete;
  Hindsight(Problem&&, const Dataset&) = delete;
  /// For `part`, which is `whole`'s data with only these decisions. Nothing is solved again.
  Hindsight(const Hindsight& whole, const Dataset& part, std::span<const size_t> decisions);

  /// Per decision, the cost of acting on the predictions less the least cost. NaN where a label is
  /// missing.
  std::vector<double> regrets(const Matrix<double>& predictions) const;
  /// The same for several predictions, such as a model's stages, of which neighbours are alike.
  std::vector<std::vector<double>> regrets_of_each(
      std::span<const Matrix<double>> predictions) const;
  /// Their weighted mean, over the complete decisions.
  double regret(const Matrix<double>& predictions) const { return mean(regrets(predictions)); }
  /// The mean of one number per decision, with the sample weights and without the NaNs.
  double mean(std::span<const double> per_decision) const;

  const Problem& problem() const { return *problem_; }
  const Dataset& data() const { return *data_; }
  std::span<const double> best(size_t decision) const { return best_[decision]; }
  /// NaN where a label is missing.
  const std::vector<double>& least_costs() const { return least_costs_; }

 private:
  const Problem* problem_;
  const Dataset* data_;
  Decisions best_;
  std::vector<double> least_costs_;
};

}  // namespace pllf
