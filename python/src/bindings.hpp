#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <stop_token>

#include "pllf/training_table.hpp"
#include "pllf/validation.hpp"

/// The private module `pllf._core`. The package's Python files give it its public form.
namespace pllf::python {

namespace nb = nanobind;

template <class T>
using Array = nb::ndarray<T, nb::c_contig, nb::device::cpu>;
template <class T>
using Rectangle = nb::ndarray<const T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Result = nb::ndarray<nb::numpy, double>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

template <class A>
auto span_of(const A& array) {
  return std::span(array.data(), array.is_valid() ? array.size() : 0);
}

inline Matrix<double> matrix_of(const Rectangle<double>& array) {
  return {array.shape(0), array.shape(1), {array.data(), array.data() + array.size()}};
}

/// A NumPy array that takes over a vector or a matrix. Needs the GIL.
template <class Values>
Result to_numpy(Values values) {
  auto* owned = new Values(std::move(values));
  const nb::capsule owner(owned, [](void* p) noexcept { delete static_cast<Values*>(p); });
  if constexpr (requires { owned->cols(); }) {
    return {owned->data(), {owned->rows(), owned->cols()}, owner};
  } else {
    return {owned->data(), {owned->size()}, owner};
  }
}

/// What `work` returns, with the GIL released while it runs.
auto unlocked(auto work) {
  const nb::gil_scoped_release released;
  return work();
}

/// A table over NumPy's and Arrow's memory, which it keeps alive.
struct Frame {
  Table table;
  nb::object owners;
};

/// A `pllf.Problem`, as its `_described` method gives it.
struct Description {
  /// Null unless the problem is the user's own. Its functions fail once `stop` fires.
  std::shared_ptr<const Problem> custom(const std::stop_token& stop = {}) const;

  ProblemSpec spec;
  nb::object solve, cost;
};

/// Folds as scikit-learn gives them, in the rows of the table.
using RowFolds = std::vector<std::pair<std::vector<size_t>, std::vector<size_t>>>;

/// [decisions, variables] for a wide table, and one number per row for a long one.
Matrix<double> amounts_of(const Decisions& decisions, const DecisionRows& rows);

/// `reduce` returns an array's sum over a cluster, or is None.
AllReduce cluster_of(nb::handle reduce);
/// ctypes gives XGBoost's handles as numbers.
inline void* handle_of(std::uintptr_t number) { return std::bit_cast<void*>(number); }

/// Per row of the user's, its decision. `source` has that row for each of the data's, or is empty.
std::vector<size_t> decision_of_rows(const Dataset& data, std::span<const size_t> source);
/// Folds of rows as folds of decisions. Throws `Error` if one is parted.
std::vector<Fold> decision_folds(const RowFolds& given, const DecisionRows& rows);

/// What `work` returns, without the GIL. With `here` it stays on this
/// thread, as a user's own solver must, so that Ctrl-C reaches it.
template <class Work>
std::invoke_result_t<Work> unlocked(bool here, Work work) {
  const nb::gil_scoped_release released;
  std::optional<std::invoke_result_t<Work>> result;
  with_threads(here ? 1 : 0, [&] { result = work(); });
  return std::move(*result);
}

void bind_bound_loss(nb::module_& module);
void bind_own_learner(nb::module_& module);
void bind_tune_loss(nb::module_& module);
void bind_catalogue(nb::module_& module);
void bind_losses(nb::module_& module);
void bind_model(nb::module_& module);
void bind_problems(nb::module_& module);
void bind_search(nb::module_& module);

}  // namespace pllf::python
