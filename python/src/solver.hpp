#pragma once

#include "bindings.hpp"

namespace pllf::python {

/// A problem on arrays, for use without a model. The `known` frame has the columns that it names
/// and, for a long table, the `group` and the `item`.
class Solver {
 public:
  Solver(Description description, const std::vector<std::string>& items, const Frame& known,
         const std::string& group, const std::string& item);

  const Problem& problem() const { return *problem_; }
  bool custom() const { return !description_.solve.is_none(); }
  /// Whether its decisions differ by more than their labels.
  bool needs_rows() const { return layout_.data.grouped() || !layout_.data.known.empty(); }

  /// The values as labels. In a wide table they may be of only some `rows` of the frame.
  DecisionRows arranged(const Rectangle<double>& values,
                        const std::vector<size_t>& rows = {}) const;

 private:
  Description description_;
  size_t targets_;
  std::shared_ptr<const Problem> problem_;
  DecisionRows layout_;
};

}  // namespace pllf::python
