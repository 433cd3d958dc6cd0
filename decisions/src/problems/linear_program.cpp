#include "pllf/linear_program.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>
#include <unordered_map>

#include "pllf/problem_kinds.hpp"
#include "solvers/cost_tiers.hpp"
#include "solvers/highs_solver.hpp"
#include "solvers/tableau.hpp"

namespace pllf {
namespace {

// A right-hand side or a fixed value that is set for each decision.
struct Bound {
  size_t variable;    // As `Limits` number them.
  bool lower, upper;  // Which sides it sets.
  Setting value;
  std::optional<Program::Variable> stated = {};  // What the file lets a variable be.
};

template <class Part>
std::vector<size_t> named(const std::vector<Part>& parts, const std::string& name) {
  std::vector<size_t> found;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].name == name) found.push_back(i);
  }
  return found;
}

// A variable that is set is no longer discrete, since it has just one value.
std::vector<Bound> bind(Program& program, const std::map<std::string, Setting>& set) {
  std::vector<Bound> bounds;
  for (const auto& [name, value] : set) {
    const auto rows = named(program.rows, name);
    const auto columns = named(program.variables, name);
    require(rows.empty() != columns.empty(), program.name, " has ",
            rows.empty() ? "no row or" : "both a row and a", " variable \"", name, '"');
    if (rows.empty()) {
      auto& variable = program.variables[columns[0]];
      bounds.push_back({columns[0], true, true, value, variable});
      variable.whole = variable.semi = false;
      continue;
    }
    require(rows.size() == 1, program.name, " has ", rows.size(), " rows \"", name,
            "\"; give the one to set a name of its own");
    const auto& row = program.rows[rows[0]];
    const bool lower = std::isfinite(row.lower);
    const bool upper = std::isfinite(row.upper);
    require(lower != upper || row.lower == row.upper, "the row \"", name, "\" of ", program.name,
            " has no single right-hand side to set");
    bounds.push_back({program.variables.size() + rows[0], lower, upper, value});
  }
  return bounds;
}

// A value that the file fixes the variable at only holds the place of the one that is set.
void require_allowed(const Program& program, const Program::Variable& variable, double value) {
  const double slack = 1e-7 * (1 + std::abs(value));
  const bool inside = variable.lower == variable.upper || (variable.semi && value == 0) ||
                      (value >= variable.lower - slack && value <= variable.upper + slack);
  require(inside, '"', variable.name, "\" is set to ", value, ", but ", program.name,
          " is infeasible unless it is ", variable.semi ? "0 or " : "", "from ", variable.lower,
          " to ", variable.upper, "; correct the value, or widen the bounds");
  require(!variable.whole || value == std::round(value), '"', variable.name, "\" is set to ", value,
          ", but ", program.name, " is infeasible unless it is a whole number; round the value");
}

// The decision's variables: the items, then the rest.
std::vector<size_t> columns_of(const Program& program, const std::vector<std::string>& items) {
  require(!items.empty(), "name at least one variable of ", program.name, " as an item");
  std::unordered_map<std::string_view, size_t> rest;
  for (const auto& variable : program.variables) rest.emplace(variable.name, rest.size());
  std::vector<size_t> columns;
  for (const auto& item : items) {
    if (const auto found = rest.extract(item)) {
      columns.push_back(found.mapped());
      continue;
    }
    require(named(program.variables, item).empty(), "the item \"", item, "\" is named twice");
    require(named(program.rows, item).empty(), '"', item, "\" is a constraint of ", program.name,
            ", but only the objective coefficients of variables can be predicted; leave it out of ",
            "the items, and set its right-hand side if that is known");
    fail(program.name, " has no variable \"", item, "\" for that item");
  }
  for (size_t j = 0; j < program.variables.size(); ++j) {
    if (rest.contains(program.variables[j].name)) columns.push_back(j);
  }
  return columns;
}

double largest_size(std::span<const double> costs) {
  double largest = 0;
  for (const double cost : costs) largest = std::max(largest, std::abs(cost));
  return largest;
}

// Solves for costs of any sizes. The variables whose costs are largest are decided first; then they
// are held, so that the others are solved at their own scale.
Outcome solve_at_every_scale(const Program& program, const ProgramSolve& solve,
                             std::span<const Limits> limits, std::vector<double>& costs,
                             std::span<double> values) {
  const auto scaled = [&](std::vector<double>& own, std::span<double> result) {
    if (const double largest = largest_size(own); largest > 0) {
      const double scale = std::ldexp(1, -std::max(std::ilogb(largest), -1000));
      for (double& cost : own) cost *= scale;
    }
    return solve(limits, own, result);
  };
  if (!widely_spread(costs)) return scaled(costs, values);

  auto outcome = Outcome::optimal;
  const auto attempt = [&](std::span<const double> eased, std::span<double> result) {
    std::vector own(eased.begin(), eased.end());
    return (outcome = scaled(own, result)) == Outcome::optimal;
  };
  const auto at_best = [&](size_t j, double cost, double value) {
    const auto& own = program.variables[j];
    return value == (cost > 0 ? own.lower : own.upper) && (!own.semi || cost * value <= 0);
  };
  std::vector held(limits.begin(), limits.end());
  std::vector<double> found(values.size());
  for (bool first = true;; first = false) {
    limits = held;
    if (!solve_in_tiers(costs, found, attempt, at_best)) {
      // Rounding may put the held values just out of reach, and the answer before then stands.
      return !first && outcome == Outcome::infeasible ? Outcome::optimal : outcome;
    }
    std::ranges::copy(found, values.begin());
    if (!widely_spread(costs)) return Outcome::optimal;
    const double large = largest_size(costs) / std::sqrt(kWidestSpread);
    for (size_t j = 0; j < costs.size(); ++j) {
      if (std::abs(costs[j]) < large) continue;
      held.push_back({j, values[j], values[j]});
      costs[j] = 0;
    }
  }
}

}  // namespace

class LinearProgram::Solver {
 public:
  explicit Solver(const Options& options)
      : items(options.items.size()),
        program_(Program::read(options.file, options.content.get())),
        bounds_(bind(program_, options.set)),
        columns_(columns_of(program_, options.items)),
        highs_(program_) {
    sign = program_.maximize ? -1 : 1;
    discrete = std::ranges::any_of(program_.variables, [](auto& v) { return v.whole || v.semi; });
    for (const size_t j : columns_) {
      if (variables.size() >= items) known_costs.push_back(sign * program_.variables[j].cost);
      variables.push_back(program_.variables[j].name);
    }
    std::vector<size_t> settable;
    for (const Bound& bound : bounds_) settable.push_back(bound.variable);
    if (!options.highs_only) tableau_ = Tableau::of(program_, highs_.start(), settable);
  }

  // Solves for one run of the items' costs after another, beside the known costs. Stops at the
  // first that has no optimum.
  Outcome solve(const Instance& instance, std::span<const double> costs,
                std::span<double> decisions, bool with_known = true) const {
    // HiGHS would call the answer to a NaN optimal.
    require(std::ranges::all_of(costs, [](double c) { return std::isfinite(c); }),
            "a linear program's costs must be finite");
    const auto limits = limits_of(instance);
    std::vector<double> all(columns_.size());
    std::vector<double> values(columns_.size());
    size_t run = 0;
    auto outcome = Outcome::unsure;
    const auto go_on = [&](const ProgramSolve& solver) {
      for (outcome = Outcome::optimal; run * items < costs.size(); ++run) {
        for (size_t k = 0; k < items; ++k) all[columns_[k]] = costs[run * items + k];
        for (size_t k = items; k < all.size(); ++k) {
          all[columns_[k]] = with_known ? known_costs[k - items] : 0;
        }
        outcome = solve_at_every_scale(program_, solver, limits, all, values);
        if (outcome != Outcome::optimal) return;
        for (size_t k = 0; !decisions.empty() && k < values.size(); ++k) {
          decisions[run * values.size() + k] = values[columns_[k]] + 0.0;  // Never -0.
        }
      }
    };
    if (tableau_) go_on(Tableau::Session(*tableau_));
    if (outcome != Outcome::optimal) highs_.lend(go_on);
    return outcome;
  }

  void require_optimal(Outcome outcome) const {
    require(outcome == Outcome::optimal, program_.name, " is ",
            outcome == Outcome::infeasible ? "infeasible" : "unbounded");
  }

  void check(const Instance& instance) {
    require(instance.items == items, program_.name, " was given ", items, " items, but there are ",
            instance.items);
    const bool varies = std::ranges::any_of(bounds_, [](auto& b) { return !b.value.constant(); });
    std::vector<double> costs(items);
    if (varies) require_optimal(solve(instance, costs, {}, false));
    // Right-hand sides have no bearing on the directions in which a feasible program is unbounded.
    const std::scoped_lock lock(checking_);
    if (checked_) return;
    require_optimal(solve(instance, costs, {}, false));
    require_optimal(solve(instance, costs, {}));
    for (size_t k = 0; k < items; ++k) {
      const auto& own = program_.variables[columns_[k]];
      for (const double direction : {-1.0, 1.0}) {
        if (std::isfinite(direction < 0 ? own.upper : own.lower)) continue;
        costs[k] = direction;
        require(solve(instance, costs, {}, false) != Outcome::unbounded, program_.name,
                " is unbounded: nothing limits \"", own.name, "\" from ",
                direction < 0 ? "above" : "below",
                ", so some prediction has no best decision; give it a bound");
      }
      costs[k] = 0;
    }
    checked_ = true;
  }

  size_t items;
  double sign;
  bool discrete;
  std::vector<double> known_costs;
  std::vector<std::string> variables;

 private:
  std::vector<Limits> limits_of(const Instance& instance) const {
    std::vector<Limits> limits;
    for (const Bound& bound : bounds_) {
      const double value = bound.value(instance);
      require(std::isfinite(value), "a value set in ", program_.name, " is ", value);
      if (bound.stated) require_allowed(program_, *bound.stated, value);
      limits.push_back({bound.variable, bound.lower ? value : -Program::kUnlimited,
                        bound.upper ? value : Program::kUnlimited});
    }
    return limits;
  }

  Program program_;
  std::vector<Bound> bounds_;
  std::vector<size_t> columns_;  // Of the decision's variables.
  HighsSolver highs_;
  std::optional<Tableau> tableau_;
  bool checked_ = false;
  std::mutex checking_;
};

LinearProgram::LinearProgram(const Options& options) : solver_(std::make_unique<Solver>(options)) {}
LinearProgram::~LinearProgram() = default;

void LinearProgram::minimise(const Instance& instance, std::span<const double> costs,
                             std::span<double> decision) const {
  solver_->require_optimal(solver_->solve(instance, costs, decision));
}

void LinearProgram::minimise_each(const Instance& instance, const Matrix<double>& costs,
                                  Matrix<double>& decisions) const {
  solver_->require_optimal(solver_->solve(instance, costs, decisions));
}

double LinearProgram::cost(const Instance& instance, std::span<const double> costs,
                           std::span<const double> decision) const {
  const auto& known = solver_->known_costs;
  return std::inner_product(known.begin(), known.end(), decision.last(known.size()).begin(),
                            Problem::cost(instance, costs, decision));
}

void LinearProgram::check(const Instance& instance) const { solver_->check(instance); }
bool LinearProgram::slow() const { return solver_->discrete; }
double LinearProgram::sign() const { return solver_->sign; }
size_t LinearProgram::extra_variables() const { return solver_->known_costs.size(); }
const std::vector<std::string>& LinearProgram::variables() const { return solver_->variables; }

template <>
ProblemKind describe_problem<LinearProgram>() {
  using enum ProblemOption::Type;
  return {
      .name = "lp",
      .python_name = "LinearProgram",
      .help =
          "Any LP or MIP. The items are the variables whose objective coefficients are predicted.",
      .options = {{"lp", program, "an .lp or .mps file whose variables include the items", "file"},
                  {"set", settings, "a row's right-hand side or a variable's value, by name"}},
      .make = [](ProblemArguments& given) -> std::unique_ptr<Problem> {
        const auto [file, content] = given.program("lp");
        return std::make_unique<LinearProgram>(LinearProgram::Options{
            .file = file, .items = given.items(), .set = given.settings(), .content = content});
      },
      .action = "solves {lp} with the items' coefficients in its objective",
      .terms = "It sets {set}",
      .variables = [](const Problem& problem) -> const std::vector<std::string>& {
        return dynamic_cast<const LinearProgram&>(problem).variables();
      }};
}

}  // namespace pllf
