#pragma once

#include <Highs.h>

#include <optional>
#include <span>
#include <vector>

#include "pllf/matrix.hpp"
#include "program_files/program.hpp"

namespace pllf {

/// Solves a small linear program again for other costs and right-hand sides, by simplex pivots on
/// a dense tableau of a basis that HiGHS found. At this size most of a call to HiGHS is set-up.
///
/// Variables are numbered with the columns first and then the rows' activities. Each answer is
/// checked against the program's own matrix, and whatever is doubtful is left to HiGHS.
class Tableau {
 public:
  /// None for a program that is large or badly scaled. Only `settable` variables get new limits.
  static std::optional<Tableau> of(const Program& program, const HighsBasis& basis,
                                   std::span<const size_t> settable);

  /// Solves on the calling thread, which may have one session at a time. Each solve goes on from
  /// the last if the limits are the same.
  class Session {
   public:
    explicit Session(const Tableau& tableau) : tableau_(&tableau) {}
    /// A `ProgramSolve`, whose outcome is either optimal or unsure.
    Outcome operator()(std::span<const Limits> limits, std::span<const double> costs,
                       std::span<double> values);

   private:
    const Tableau* tableau_;
    std::vector<Limits> limits_;
    bool feasible_ = false;
  };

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

    std::vector<double> may_rise, may_fall;  ///< Per free variable, 1 or 0.
    std::vector<size_t> touched, places;     ///< Scratch: where a column and a row are not 0.

    /// Finds the basic variables that a free one changes, for `move` and `pivot`.
    void enter(size_t place);
    void move(size_t place, double step);
    void note_room(size_t place);
    void pivot(size_t row, size_t place);
    /// The size of a slope along a free variable if its limits let it go downhill, and else 0.
    double usable(size_t place, double slope) const {
      return std::max(slope * may_fall[place], -slope * may_rise[place]);
    }
    bool restore_feasibility();
    bool descend();
  };

  static State& current();
  /// Puts the calling thread at a feasible point for these limits, or returns false.
  bool begin(std::span<const Limits> limits) const;
  /// Goes on from where this thread is, and writes the best value of each column or returns false.
  bool solve(std::span<const double> costs, std::span<double> columns) const;
  bool satisfies_rows(std::span<const double> values) const;
  bool verify(const State& state, std::span<const double> costs) const;

  size_t columns_ = 0;
  std::vector<Entry> entries_;
  State start_;
};

}  // namespace pllf
