#include "pllf/linear_program.hpp"

#include <Highs.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>
#include <unordered_map>

#include "tableau.hpp"

namespace pllf {
namespace {

std::unique_ptr<Highs> quiet_highs() {
  auto highs = std::make_unique<Highs>();
  highs->setOptionValue("output_flag", false);
  highs->setOptionValue("threads", 1);
  highs->setOptionValue("mip_rel_gap", 0.0);
  highs->setOptionValue("mip_abs_gap", 0.0);
  // On small programs this heuristic takes longer than the solve.
  highs->setOptionValue("mip_heuristic_run_feasibility_jump", false);
  return highs;
}

HighsLp read_program(const std::filesystem::path& file) {
  require(std::filesystem::is_regular_file(file), "there is no file ", file);
  const auto highs = quiet_highs();
  const bool read = highs->readModel(file.string()) != HighsStatus::kError;
  require(read && highs->getNumCol() > 0, file, " is not a linear program in .lp or .mps format");
  require(highs->getHessianNumNz() == 0, file, " has a quadratic objective; it must be linear");
  return highs->getLp();
}

std::unordered_map<std::string, HighsInt> positions(const std::vector<std::string>& names) {
  std::unordered_map<std::string, HighsInt> result;
  for (size_t i = 0; i < names.size(); ++i) result.emplace(names[i], static_cast<HighsInt>(i));
  return result;
}

// A right-hand side or a fixed value that is set for each decision.
struct Bound {
  size_t variable;    // As a `Tableau` numbers them.
  bool lower, upper;  // Which sides it sets.
  Setting value;
};

}  // namespace

class LinearProgram::Program {
 public:
  explicit Program(const Options& options)
      : items(options.items.size()),
        lp_(read_program(options.file)),
        name_(options.file.filename().string()) {
    require(items > 0, "name at least one variable of ", name_, " as an item");
    sign = lp_.sense_ == ObjSense::kMaximize ? -1 : 1;
    lp_.sense_ = ObjSense::kMinimize;
    lp_.offset_ = 0;
    auto unbound = positions(lp_.col_names_);
    for (const auto& [name, value] : options.set) bind_bound(name, value, unbound);
    for (const auto& item : options.items) {
      const auto found = unbound.extract(item);
      require(!found.empty(), name_, " has no variable \"", item, "\" for that item");
      columns_.push_back(found.mapped());
    }
    for (HighsInt j = 0; j < lp_.num_col_; ++j) {
      if (!unbound.contains(lp_.col_names_[j])) continue;
      columns_.push_back(j);
      known_costs.push_back(sign * lp_.col_cost_[j]);
    }
    for (const HighsInt j : columns_) variables.push_back(lp_.col_names_[j]);
    std::ranges::fill(lp_.col_cost_, 0);
    if (lp_.isMip()) return;
    start_ = idle_.emplace_back(borrow())->getBasis();
    std::vector<size_t> settable;
    for (const Bound& bound : bounds_) settable.push_back(bound.variable);
    if (!options.highs_only) tableau_ = Tableau::of(lp_, start_, settable);
  }

  // Solves for one run of the items' costs after another, beside the known costs. Stops at the
  // first that has no optimum.
  HighsModelStatus solve(const Instance& instance, std::span<const double> costs,
                         std::span<double> decisions, bool with_known = true) {
    const auto limits = limits_of(instance);
    bool pivoting = tableau_ && tableau_->begin(limits);
    std::unique_ptr<Highs> highs;
    std::vector<double> values(columns_.size());
    auto status = HighsModelStatus::kOptimal;
    for (size_t run = 0; status == HighsModelStatus::kOptimal && run * items < costs.size();
         ++run) {
      const auto all = column_costs(costs.subspan(run * items, items), with_known);
      pivoting = pivoting && tableau_->solve(all, values);
      if (!pivoting) {
        if (!highs) highs = restarted(limits);
        status = call(*highs, all, values);
      }
      for (size_t k = 0;
           status == HighsModelStatus::kOptimal && !decisions.empty() && k < values.size(); ++k) {
        const double value = values[columns_[k]];
        const bool whole =
            !lp_.integrality_.empty() && lp_.integrality_[columns_[k]] == HighsVarType::kInteger;
        decisions[run * values.size() + k] =
            (whole ? std::round(value) : value) + 0.0;  // Never -0.
      }
    }
    if (highs) {
      const std::scoped_lock lock(mutex_);
      idle_.push_back(std::move(highs));
    }
    return status;
  }

  void require_optimal(HighsModelStatus status) const {
    if (status == HighsModelStatus::kOptimal) return;
    require(status != HighsModelStatus::kInfeasible, name_, " is infeasible");
    require(!unbounded(status), name_, " is unbounded");
    fail("HiGHS could not solve ", name_, ": ", quiet_highs()->modelStatusToString(status));
  }

  void check(const Instance& instance) {
    require(instance.items == items, name_, " was given ", items, " items, but there are ",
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
      for (const double direction : {-1.0, 1.0}) {
        if (std::isfinite((direction < 0 ? lp_.col_upper_ : lp_.col_lower_)[columns_[k]])) continue;
        costs[k] = direction;
        require(!unbounded(solve(instance, costs, {}, false)), name_,
                " is unbounded: nothing limits \"", variables[k], "\" from ",
                direction < 0 ? "above" : "below",
                ", so some prediction has no best decision; give it a bound");
      }
      costs[k] = 0;
    }
    checked_ = true;
  }

  size_t items;
  double sign;
  std::vector<double> known_costs;
  std::vector<std::string> variables;

 private:
  static bool unbounded(HighsModelStatus status) {
    return status == HighsModelStatus::kUnbounded ||
           status == HighsModelStatus::kUnboundedOrInfeasible;
  }

  // The solvers' tolerances are absolute, so the costs are brought to a size of about 1.
  std::vector<double> column_costs(std::span<const double> costs, bool with_known) const {
    double size = 0;
    for (const double c : costs) {
      require(std::isfinite(c), "a linear program's costs must be finite");  // HiGHS takes NaN.
      size = std::max(size, std::abs(c));
    }
    for (const double c : known_costs) size = std::max(size, with_known ? 1e-6 * std::abs(c) : 0);
    if (size == 0) size = 1;
    std::vector<double> all(columns_.size());
    for (size_t k = 0; k < (with_known ? all.size() : items); ++k) {
      all[columns_[k]] = (k < items ? costs[k] : known_costs[k - items]) / size;
    }
    return all;
  }

  std::vector<Tableau::Limits> limits_of(const Instance& instance) const {
    std::vector<Tableau::Limits> limits;
    for (const Bound& bound : bounds_) {
      const double value = bound.value(instance);
      require(std::isfinite(value), "a value set in ", name_, " is ", value);
      limits.push_back(
          {bound.variable, bound.lower ? value : -kHighsInf, bound.upper ? value : kHighsInf});
    }
    return limits;
  }

  // At the same basis each time, or the winner of a tie would depend on the last caller.
  std::unique_ptr<Highs> restarted(std::span<const Tableau::Limits> limits) {
    auto highs = borrow();
    for (const auto& [variable, lower, upper] : limits) {
      const auto index = static_cast<HighsInt>(variable);
      if (index < lp_.num_col_) {
        highs->changeColBounds(index, lower, upper);
      } else {
        highs->changeRowBounds(index - lp_.num_col_, lower, upper);
      }
    }
    highs->clearSolver();
    if (start_.valid) highs->setBasis(start_);
    return highs;
  }

  static HighsModelStatus call(Highs& highs, std::span<const double> costs,
                               std::vector<double>& values) {
    const auto run = [&](Highs& solver) {
      solver.run();
      values = solver.getSolution().col_value;
      return solver.getModelStatus();
    };
    highs.changeColsCost(0, highs.getNumCol() - 1, costs.data());
    const auto status = run(highs);
    if (status != HighsModelStatus::kUnknown) return status;
    // From a given basis, costs of very different sizes now and then leave HiGHS unsure. Its own
    // start and tolerance settle them.
    const auto fresh = quiet_highs();
    fresh->passModel(highs.getLp());
    return run(*fresh);
  }

  void bind_bound(const std::string& name, Setting value,
                  const std::unordered_map<std::string, HighsInt>& columns) {
    const auto rows = positions(lp_.row_names_);
    require(rows.contains(name) != columns.contains(name), name_, " has ",
            rows.contains(name) ? "both a row and a" : "no row or", " variable \"", name, '"');
    if (columns.contains(name)) {
      bounds_.push_back({static_cast<size_t>(columns.at(name)), true, true, value});
      return;
    }
    const HighsInt i = rows.at(name);
    const bool lower = std::isfinite(lp_.row_lower_[i]);
    const bool upper = std::isfinite(lp_.row_upper_[i]);
    require(lower != upper || lp_.row_lower_[i] == lp_.row_upper_[i], "the row \"", name, "\" of ",
            name_, " has no single right-hand side to set");
    bounds_.push_back({lp_.col_cost_.size() + i, lower, upper, value});
  }

  std::unique_ptr<Highs> borrow() {
    const std::scoped_lock lock(mutex_);
    if (!idle_.empty()) {
      auto highs = std::move(idle_.back());
      idle_.pop_back();
      return highs;
    }
    auto highs = quiet_highs();
    highs->passModel(lp_);
    highs->setOptionValue("dual_feasibility_tolerance", 1e-9);
    if (!lp_.isMip()) {
      // HiGHS keeps the scaling of its first solve, so that one is the same in every copy.
      highs->setOptionValue("presolve", "off");
      highs->run();
    }
    return highs;
  }

  HighsLp lp_;
  std::string name_;
  std::vector<HighsInt> columns_;  // Of the decision's variables.
  std::vector<Bound> bounds_;
  HighsBasis start_;
  std::optional<Tableau> tableau_;
  bool checked_ = false;
  std::mutex mutex_, checking_;
  std::vector<std::unique_ptr<Highs>> idle_;
};

LinearProgram::LinearProgram(const Options& options)
    : program_(std::make_unique<Program>(options)) {}
LinearProgram::~LinearProgram() = default;

void LinearProgram::minimise(const Instance& instance, std::span<const double> costs,
                             std::span<double> decision) const {
  program_->require_optimal(program_->solve(instance, costs, decision));
}

void LinearProgram::minimise_each(const Instance& instance, const Matrix<double>& costs,
                                  Matrix<double>& decisions) const {
  program_->require_optimal(program_->solve(instance, costs, decisions));
}

double LinearProgram::cost(const Instance& instance, std::span<const double> costs,
                           std::span<const double> decision) const {
  const auto& known = program_->known_costs;
  return std::inner_product(known.begin(), known.end(), decision.last(known.size()).begin(),
                            Problem::cost(instance, costs, decision));
}

void LinearProgram::check(const Instance& instance) const { program_->check(instance); }
double LinearProgram::sign() const { return program_->sign; }
size_t LinearProgram::extra_variables() const { return program_->known_costs.size(); }
const std::vector<std::string>& LinearProgram::variables() const { return program_->variables; }

}  // namespace pllf
