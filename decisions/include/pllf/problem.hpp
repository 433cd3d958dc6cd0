#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pllf/dataset.hpp"

namespace pllf {

/// One decision to make: how many items it has, and what is known about it beforehand.
struct Instance {
  size_t items = 0;
  /// Its rows of `Dataset::known`: one in a wide table, and one per item in a long one.
  std::span<const double> known = {};
  bool grouped = false;  ///< Whether the table is long.

  /// The `decision`-th of a dataset whose values have `targets` columns.
  static Instance of(const Dataset& data, size_t decision, size_t targets);
};

/// A column of `Dataset::known`.
struct Known {
  size_t column;
};

/// An option of a problem: one number for every decision, or each decision's own.
class Setting {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Setting(double value = 0) : value_(value) {}
  Setting(Known known) : column_(known.column) {}
  // NOLINTEND(google-explicit-constructor)

  /// In a long table, the value in the item's row.
  double operator()(const Instance& instance, size_t item = 0) const;
  bool constant() const { return !column_; }

 private:
  double value_ = 0;
  std::optional<size_t> column_;
};

/// One setting for all the items, or one for each.
struct PerItem {
  PerItem(std::initializer_list<Setting> list = {}) : settings(list) {}
  double operator()(const Instance& instance, size_t item) const;

  std::vector<Setting> settings;
};

/// What it costs to predict one unit too little or too much.
struct MissCosts {
  double under, over;
};

/// A decision problem. It keeps no state that a caller can see, and is safe to share among threads.
///
/// A problem always minimises: its `costs` are the values that users predict, times `sign()`.
/// A decision has one variable per item, followed by `extra_variables()` whose costs are known.
class Problem {
 public:
  virtual ~Problem() = default;

  /// Writes a decision of least cost, which depends on the arguments alone.
  virtual void minimise(const Instance& instance, std::span<const double> costs,
                        std::span<double> decision) const = 0;
  /// The same for each row of `costs`. Neighbouring rows are alike, so a solver may go on from one
  /// to the next, and a tie may then fall otherwise than in `minimise`.
  virtual void minimise_each(const Instance& instance, const Matrix<double>& costs,
                             Matrix<double>& decisions) const;
  virtual double cost(const Instance& instance, std::span<const double> costs,
                      std::span<const double> decision) const;

  /// Throws `Error` with the cause if this instance cannot be solved.
  virtual void check(const Instance& /*instance*/) const {}

  /// -1 if the values are gains, and 1 if they are costs.
  virtual double sign() const { return 1; }
  virtual size_t extra_variables() const { return 0; }
  /// Whether the cost is linear in the values, which the decision losses need.
  virtual bool linear() const { return true; }
  /// Whether a solve takes long enough (tens of microseconds) to be worth sparing.
  virtual bool expensive() const { return false; }
  /// Whether it may take a millisecond or more, so that searches train mostly on known solutions.
  virtual bool slow() const { return false; }
  /// Set if the regret is itself a two-slope loss of each item's residual.
  virtual std::optional<MissCosts> miss_costs(const Instance& /*instance*/, size_t /*item*/) const {
    return std::nullopt;
  }

  /// Whether `minimise_relaxed` differs from `minimise`.
  virtual bool has_relaxation() const { return false; }
  /// The minimum over a larger set of decisions, which the losses use where it is much easier.
  virtual void minimise_relaxed(const Instance& instance, std::span<const double> costs,
                                std::span<double> decision) const {
    minimise(instance, costs, decision);
  }

  /// Orthonormal rows that span the changes of the values which shift all decisions' costs alike.
  /// By default they are found by solving the problem twice per item.
  virtual Matrix<double> blind_directions(const Instance& instance) const;
};

/// An `Error` that one decision of a dataset caused.
class DecisionError : public Error {
 public:
  DecisionError(size_t index, std::string why)
      : Error(concat("decision ", index, ": ", why)), decision(index), cause(std::move(why)) {}

  size_t decision;
  std::string cause;
};

}  // namespace pllf
