#pragma once

#include <span>
#include <vector>

#include "pllf/features.hpp"
#include "pllf/matrix.hpp"
#include "pllf/sums.hpp"

namespace pllf {

/// What some features stand for, by their positions.
struct FeatureRoles {
  /// In a wide table, features that say the same of each item, such as each one's last value. A
  /// family lists one for each target.
  std::vector<std::vector<size_t>> families = {};
  /// Those that hold the number of a category, from 0, and have too many for an indicator each.
  std::vector<size_t> categories = {};
};

/// Rows of history. Only the features and labels are needed; what is left empty is not used.
///
/// A wide table has one row per decision and one label column per item. A long table has one
/// label column, and a decision is a run of rows. Either way a decision's items are adjacent.
struct Dataset {
  Features features = {};
  Matrix<double> labels = {};  ///< [rows, targets]. NaN is a missing label.
  /// For a long table, the first row of each decision, and then the number of rows.
  std::vector<size_t> starts = {};
  Matrix<double> known = {};         ///< [rows, any]: what is known when deciding, for the problem.
  std::vector<double> weights = {};  ///< Per row: sample weights.
  std::vector<double> scales = {};   ///< Per row: stretches a piecewise loss's breakpoints.
  Matrix<double> under = {};         ///< Like the labels: multiplies the cost of falling short.
  Matrix<double> over = {};          ///< Like the labels: multiplies the cost of overshooting.
  /// Per row of a long table, its item's number. By default that is its place in its decision.
  std::vector<size_t> items = {};
  /// Per decision. Those of one date share their luck, so validation never parts them.
  std::vector<double> dates = {};
  FeatureRoles roles = {};  ///< For a search; a learner alone takes the features as they are.

  size_t rows() const { return std::max(labels.rows(), features.rows()); }
  size_t targets() const { return labels.cols(); }
  bool grouped() const { return !starts.empty(); }
  bool has_sides() const { return !under.empty() || !over.empty(); }
  size_t decisions() const { return grouped() ? starts.size() - 1 : rows(); }
  size_t first_row(size_t decision) const { return grouped() ? starts[decision] : decision; }
  size_t row_count(size_t decision) const { return first_row(decision + 1) - first_row(decision); }

  /// The number of the item that has this place among a decision's labels.
  size_t item(size_t decision, size_t place) const {
    return items.empty() ? place : items[first_row(decision) + place];
  }

  /// A decision's part of any matrix that has this table's rows.
  template <class M>
  auto part(M& matrix, size_t decision) const {
    return matrix.row(first_row(decision), row_count(decision));
  }

  /// Whether all the labels of a decision are there.
  bool complete(size_t decision) const;
  /// Whether it has a label and some weight, so that it teaches something.
  bool labelled(size_t decision) const;
  /// Whether it is complete and has some weight, so that its regret counts.
  bool scorable(size_t decision) const {
    return complete(decision) && decision_weight(decision) > 0;
  }
  double weight(size_t row) const { return weights.empty() ? 1 : weights[row]; }
  /// The mean of its rows' sample weights.
  double decision_weight(size_t decision) const;
  std::vector<double> decision_weights() const;
  /// Per target, the weighted mean of term(i) over the positions i of the labels that are there.
  std::vector<double> means(auto term, const AllReduce& reduce = {}) const {
    return label_means<double>(labels, targets(), weights, term, reduce);
  }
  /// The rows of these decisions, in order.
  std::vector<size_t> rows_of(std::span<const size_t> decisions) const;
  Dataset select(std::span<const size_t> decisions) const;
  /// The same without the features.
  Dataset select_labels(std::span<const size_t> decisions) const;

  /// Throws `Error` for mismatched shapes, an infinite label, a negative weight and the like.
  void validate() const;
};

/// The fewest decisions that there is anything to learn from, and so that a search accepts.
inline constexpr size_t kFewestDecisions = 20;

/// first, first + 1, ..., last - 1
std::vector<size_t> index_range(size_t first, size_t last);

}  // namespace pllf
