#pragma once

#include <string>
#include <vector>

#include "pllf/training_table.hpp"
#include "pllf/validation.hpp"

namespace pllf {

/// How much the mean regret rises when one column is shuffled among some training decisions.
struct Importance {
  struct Column {
    std::string name;
    Estimate rise;
  };
  std::vector<Column> columns;  ///< The largest rise first.
  size_t decisions = 0;
};

Importance shuffle_columns(const TrainingTable& training, const Predictor& predictor);

}  // namespace pllf
