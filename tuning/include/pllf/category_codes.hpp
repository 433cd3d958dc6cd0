#pragma once

#include <vector>

#include "pllf/dataset.hpp"

namespace pllf {

/// Stands in for the features that number a category of many. Each becomes its category's mean
/// label, drawn towards that of all by how few rows it has. After the other features follow its
/// means for any further targets, and the log of 1 plus its number of rows.
struct CategoryCodes {
  struct Column {
    size_t feature;
    /// [categories + 1, codes]. The last row is for a gap, or a category that training did not
    /// have.
    Matrix<float> codes;
  };

  /// Also gives the training rows' own features, in which a row's code comes from other decisions
  /// and dates alone, so that it cannot give away the row's label.
  static CategoryCodes fit(const Dataset& training, Features& coded);
  Features apply(const Features& features) const;

  std::vector<Column> columns;
};

}  // namespace pllf
