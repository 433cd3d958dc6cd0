#pragma once

#include "bindings.hpp"

namespace pllf::python {

/// An objective as a framework sees it: on rows in the user's order, and for a model that adds to
/// any starting predictions. Every adapter trains through this.
struct Bound {
  /// `source` has the user's row for each of the objective's. Either it or `start` may be empty.
  Bound(std::shared_ptr<const Objective> own, std::span<const size_t> source,
        std::span<const double> start, bool stays_here);

  /// Throws `Error` once the loan of a search's objective has ended.
  const Objective& objective() const;

  std::shared_ptr<const Objective> by_rows;
  std::vector<size_t> decision_of;  ///< Per row of the user's.
  bool here;                        ///< Whether its solver must stay on the caller's thread.
  nb::object owner;
};

}  // namespace pllf::python
