#include "solvers/tableau.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "pllf/dataset.hpp"

namespace pllf {
namespace {

constexpr size_t kMostCells = 40'000;  // Rows times columns. Past this HiGHS's sparsity wins.
constexpr double kWidestEntry = 1e4;
constexpr double kZero = 1e-12;
constexpr double kLeastPivot = 1e-6;
constexpr double kTolerance = 1e-9;
constexpr size_t kNone = std::numeric_limits<size_t>::max();

void add_multiple(std::span<double> to, std::span<const double> from, double factor) {
  for (size_t j = 0; j < to.size(); ++j) to[j] += factor * from[j];
}

// Without a branch, since the pattern cannot be predicted.
void find_nonzero(const double* values, size_t count, size_t stride, std::vector<size_t>& found) {
  found.resize(count);
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    found[kept] = i;
    kept += static_cast<size_t>(std::abs(values[i * stride]) > kZero);
  }
  found.resize(kept);
}

// By how much a value lies above or, negative, below its limits.
double excess(double value, double lower, double upper) {
  const double beyond = value - std::min(std::max(value, lower), upper);
  return std::abs(beyond) > kTolerance * (1 + std::abs(value)) ? beyond : 0;
}

}  // namespace

void Tableau::State::enter(size_t place) {
  find_nonzero(rates.data() + place, rates.rows(), rates.cols(), touched);
}

void Tableau::State::move(size_t place, double step) {
  value[free[place]] += step;
  for (const size_t i : touched) value[basic[i]] += step * rates(i, place);
}

void Tableau::State::note_room(size_t place) {
  const size_t v = free[place];
  may_rise[place] = value[v] < upper[v] ? 1 : 0;
  may_fall[place] = value[v] > lower[v] ? 1 : 0;
}

void Tableau::State::pivot(size_t row, size_t place) {
  double* own = rates.row(row).data();
  find_nonzero(own, rates.cols(), 1, places);
  const double inverse = 1 / own[place];
  for (const size_t j : places) own[j] *= -inverse;
  own[place] = inverse;
  const auto substitute = [&](double* other) {
    const double factor = std::exchange(other[place], 0);
    for (const size_t j : places) other[j] += factor * own[j];
  };
  for (const size_t i : touched) {
    if (i != row) substitute(rates.row(i).data());
  }
  substitute(reduced.data());
  std::swap(basic[row], free[place]);
}

// The dual simplex method with no costs, under which every basis is optimal.
bool Tableau::State::restore_feasibility() {
  for (size_t round = 0; round < value.size(); ++round) {
    size_t row = 0;
    double worst = 0;
    for (size_t i = 0; i < basic.size(); ++i) {
      const double beyond = excess(value[basic[i]], lower[basic[i]], upper[basic[i]]);
      if (std::abs(beyond) <= std::abs(worst)) continue;
      row = i;
      worst = beyond;
    }
    if (worst == 0) return true;
    size_t place = kNone;
    double largest = kLeastPivot;
    for (size_t j = 0; j < free.size(); ++j) {
      if (usable(j, worst > 0 ? rates(row, j) : -rates(row, j)) <= largest) continue;
      place = j;
      largest = std::abs(rates(row, j));
    }
    if (place == kNone) return false;
    enter(place);
    move(place, -worst / rates(row, place));
    value[basic[row]] = (worst > 0 ? upper : lower)[basic[row]];
    pivot(row, place);
    note_room(place);
  }
  return false;
}

// The primal simplex method with bounds, by Dantzig's rule.
bool Tableau::State::descend() {
  for (size_t round = 0; round < 5 * value.size(); ++round) {
    size_t place = kNone;
    double steepest = kZero;
    for (size_t j = 0; j < free.size(); ++j) {
      const double slope = usable(j, reduced[j]);
      place = slope > steepest ? j : place;
      steepest = std::max(steepest, slope);
    }
    if (place == kNone) return true;

    const double direction = reduced[place] < 0 ? 1 : -1;
    size_t stopped = free[place];
    double limit = (direction > 0 ? upper : lower)[stopped];
    double step = std::abs(limit - value[stopped]);
    size_t row = kNone;
    enter(place);
    for (const size_t i : touched) {
      const double rate = direction * rates(i, place);
      const double own_limit = (rate > 0 ? upper : lower)[basic[i]];
      const double room = std::max((own_limit - value[basic[i]]) / rate, 0.0);
      // Among equals, the largest pivot is the most accurate.
      const bool steadier =
          row != kNone && room == step && std::abs(rate) > std::abs(rates(row, place));
      if (room >= step && !steadier) continue;
      row = i;
      step = room;
      stopped = basic[i];
      limit = own_limit;
    }
    if (std::isinf(step) || (row != kNone && std::abs(rates(row, place)) < kLeastPivot)) {
      return false;
    }
    move(place, direction * step);
    value[stopped] = limit;
    if (row != kNone) pivot(row, place);
    note_room(place);
  }
  return false;
}

std::optional<Tableau> Tableau::of(const Program& program, const HighsBasis& basis,
                                   std::span<const size_t> settable) {
  const size_t rows = program.rows.size();
  const size_t columns = program.variables.size();
  if (!basis.valid || rows * columns > kMostCells) return {};
  Tableau tableau;
  tableau.columns_ = columns;
  State& state = tableau.start_ = {.rates = {rows, columns},
                                   .basic = index_range(columns, columns + rows),
                                   .free = index_range(0, columns),
                                   .value = std::vector<double>(columns + rows),
                                   .reduced = std::vector<double>(columns)};
  const auto add_limits = [&](const auto& part) {
    state.lower.push_back(part.lower);
    state.upper.push_back(part.upper);
  };
  std::ranges::for_each(program.variables, add_limits);
  std::ranges::for_each(program.rows, add_limits);
  for (size_t i = 0; i < rows; ++i) {
    for (const auto& [j, factor] : program.rows[i].terms) {
      if (std::max(std::abs(factor), 1 / std::abs(factor)) > kWidestEntry) return {};
      tableau.entries_.push_back({i, j, factor});
      state.rates(i, j) = factor;
    }
  }
  // By column, so that one row's sum does not wait on itself from each entry to the next.
  std::ranges::stable_sort(tableau.entries_, {}, &Entry::column);

  auto status = basis.col_status;
  status.insert(status.end(), basis.row_status.begin(), basis.row_status.end());
  for (size_t j = 0; j < columns; ++j) {
    if (status[j] != HighsBasisStatus::kBasic) continue;
    if (rows == 0) return {};
    const auto size = [&](size_t i) {
      return status[state.basic[i]] == HighsBasisStatus::kBasic ? 0 : std::abs(state.rates(i, j));
    };
    const size_t row = std::ranges::max(index_range(0, rows), {}, size);
    if (size(row) < kLeastPivot) return {};
    state.enter(j);
    state.pivot(row, j);
  }

  // A variable that is fixed for good needs no place.
  std::vector<size_t> kept;
  for (size_t j = 0; j < columns; ++j) {
    const size_t v = state.free[j];
    const double limit = (status[v] == HighsBasisStatus::kUpper ? state.upper : state.lower)[v];
    state.enter(j);
    state.move(j, std::isinf(limit) ? std::clamp(0.0, state.lower[v], state.upper[v]) : limit);
    if (state.lower[v] < state.upper[v] || std::ranges::count(settable, v) > 0) kept.push_back(j);
  }
  Matrix<double> rates(rows, kept.size());
  for (size_t k = 0; k < kept.size(); ++k) {
    for (size_t i = 0; i < rows; ++i) rates(i, k) = state.rates(i, kept[k]);
    state.free[k] = state.free[kept[k]];
  }
  state.rates = std::move(rates);
  state.free.resize(kept.size());
  state.may_rise = state.may_fall = state.reduced = std::vector<double>(kept.size());
  return tableau;
}

bool Tableau::satisfies_rows(std::span<const double> values) const {
  thread_local std::vector<std::pair<double, double>> sums;  // With the sum of the terms' sizes.
  sums.assign(values.size() - columns_, {0, 1});
  for (const auto& [row, column, value] : entries_) {
    sums[row].first += value * values[column];
    sums[row].second += std::abs(value * values[column]);
  }
  for (size_t i = 0; i < sums.size(); ++i) {
    if (!(std::abs(sums[i].first - values[columns_ + i]) <= kTolerance * sums[i].second)) {
      return false;
    }
  }
  return true;
}

// The point must be feasible. Its optimality rests on the rates and reduced costs, which are
// checked as Freivalds checks a product: along one arbitrary mix of all the free variables.
bool Tableau::verify(const State& state, std::span<const double> costs) const {
  for (const size_t v : state.basic) {
    if (excess(state.value[v], state.lower[v], state.upper[v]) != 0) return false;
  }
  thread_local std::vector<double> mix;
  thread_local std::vector<double> change;
  mix.resize(state.free.size());
  change.assign(state.value.size(), 0);
  double gap = 0;
  double size = 1;
  for (size_t j = 0; j < mix.size(); ++j) {
    change[state.free[j]] = mix[j] = 1 + static_cast<double>(j * 40503 % 65536) / 65536;
    gap -= mix[j] * state.reduced[j];
  }
  for (size_t i = 0; i < state.basic.size(); ++i) {
    change[state.basic[i]] =
        std::transform_reduce(mix.begin(), mix.end(), state.rates.row(i).begin(), 0.0);
  }
  for (size_t j = 0; j < columns_; ++j) {
    gap += costs[j] * change[j];
    size += std::abs(costs[j] * change[j]);
  }
  return std::abs(gap) <= kZero * size && satisfies_rows(change) && satisfies_rows(state.value);
}

Tableau::State& Tableau::current() {
  thread_local State state;
  return state;
}

bool Tableau::begin(std::span<const Limits> limits) const {
  State& state = current() = start_;
  for (const auto& [v, lower, upper] : limits) {
    state.lower[v] = lower;
    state.upper[v] = upper;
    const size_t place = std::ranges::find(state.free, v) - state.free.begin();
    if (place == state.free.size()) continue;
    const double limit = std::isinf(lower) ? upper : lower;
    state.enter(place);
    state.move(place, limit - state.value[v]);
    state.value[v] = limit;
  }
  for (size_t j = 0; j < state.free.size(); ++j) state.note_room(j);
  return state.restore_feasibility();
}

bool Tableau::solve(std::span<const double> costs, std::span<double> columns) const {
  State& state = current();

  for (size_t j = 0; j < state.free.size(); ++j) {
    state.reduced[j] = state.free[j] < columns_ ? costs[state.free[j]] : 0;
  }
  for (size_t i = 0; i < state.basic.size(); ++i) {
    const size_t v = state.basic[i];
    if (v < columns_ && costs[v] != 0) add_multiple(state.reduced, state.rates.row(i), costs[v]);
  }
  if (!state.descend() || !verify(state, costs)) return false;
  for (size_t j = 0; j < columns_; ++j) {
    const double value = state.value[j];
    columns[j] =
        std::abs(value) < kZero ? 0 : std::min(std::max(value, state.lower[j]), state.upper[j]);
  }
  return true;
}

Outcome Tableau::Session::operator()(std::span<const Limits> limits, std::span<const double> costs,
                                     std::span<double> values) {
  if (!feasible_ || !std::ranges::equal(limits, limits_)) {
    limits_.assign(limits.begin(), limits.end());
    feasible_ = tableau_->begin(limits);
  }
  feasible_ = feasible_ && tableau_->solve(costs, values);
  return feasible_ ? Outcome::optimal : Outcome::unsure;
}

}  // namespace pllf
