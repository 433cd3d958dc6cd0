#pragma once

#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "pllf/objective.hpp"
#include "pllf/xgb/handles.hpp"

namespace pllf::xgb {

/// Whether the matrix has labels that vary. Others only hold a place.
bool has_real_labels(DMatrixHandle matrix);

/// An objective on a dataset, which tells a matrix of that dataset's rows from any other. It goes
/// by their contents, since a new matrix may get the handle of one that was freed.
class Binding {
 public:
  explicit Binding(const pllf::Objective& objective) : objective_(&objective) {}

  const pllf::Objective& objective() const { return *objective_; }
  bool owns(DMatrixHandle matrix, const AllReduce& cluster) const;
  /// Throws `Error` unless it `owns` the matrix.
  void require_own(DMatrixHandle matrix, const AllReduce& cluster) const;

  /// The row, column and value of each feature that is neither missing nor 0.
  using Cells = std::vector<std::tuple<size_t, unsigned, float>>;

 private:
  /// Empty if there is none.
  std::string difference(DMatrixHandle matrix) const;
  std::string difference_in_features(DMatrixHandle matrix) const;

  const pllf::Objective* objective_;
  mutable std::once_flag sampled_;
  /// Some rows of the dataset's features or, if it has none, of the first matrix's.
  mutable Cells sample_;
};

}  // namespace pllf::xgb
