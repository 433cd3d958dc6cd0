#pragma once

#include <Highs.h>

#include <optional>
#include <span>
#include <vector>

#include "pllf/matrix.hpp"

namespace pllf {

/// Solves a small linear program again for other costs and right-hand sides, by simplex pivots on
/// a dense tableau of a basis that HiGHS found. At this size most of a call to HiGHS is set-up.
///
/// Variables are numbered with the columns first and then the rows' activities. Each answer is
/// checked against the program's own matrix, and whatever is doubtful is left to HiGHS.
class Tableau {
 public:
  struct Limits {
    size_t variable;
    double lower, upper;
  };

  /// None for a program that is large or badly scaled. Only `settable` variables get new limits.
  static std::optional<Tableau> of(const HighsLp& lp, const HighsBasis& basis,
                                   std::span<const size_t> settable);

  /// Writes the best value of each column, or returns false. The largest cost should be about 1.
  bool solve(std::span<const double> costs, std::span<const Limits> limits,
             std::span<double> columns) const;

 private:
  struct Entry {
    size_t row, column;
    double value;
  };
  struct State {
    Matrix<double> rates;  ///< Basic by free variables: the change in one per unit of the other.
    std::vector<size_t> basic, free;
    std::vector<double> value, lower, upper;  ///< Per variable.
    std::vector<double> reduced;              ///< Per free variable, its reduced cost.

    void move(size_t place, double step);
    void pivot(size_t row, size_t place);
    bool can_move(size_t place, double direction) const;
    bool restore_feasibility();
    bool descend();
  };

  bool satisfies_rows(std::span<const double> values) const;
  bool verify(const State& state, std::span<const double> costs) const;

  size_t columns_ = 0;
  std::vector<Entry> entries_;
  State start_;
};

}  // namespace pllf
