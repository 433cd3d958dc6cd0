#pragma once

#include <vector>

#include "pllf/dataset.hpp"

namespace pllf {

/// The decisions, at most three and in rising order, with a label that is so far beyond all the
/// others that it may be mistyped. No item has more than one, so that what recurs stays in.
std::vector<size_t> outlying_decisions(const Dataset& data);

/// `decisions` without those of `left_out`.
std::vector<size_t> without(std::vector<size_t> decisions, std::span<const size_t> left_out);

/// A dataset without some of its decisions, which is copied only if there are any. It must outlive
/// this.
class Trimmed {
 public:
  Trimmed(const Dataset& data, std::span<const size_t> left_out) : all_rows_(&data) {
    if (!left_out.empty()) rest_ = data.select(without(index_range(0, data.decisions()), left_out));
  }
  const Dataset& data() const { return rest_.rows() > 0 ? rest_ : *all_rows_; }

 private:
  const Dataset* all_rows_;
  Dataset rest_;
};

}  // namespace pllf
