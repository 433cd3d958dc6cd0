#include "solvers/highs_solver.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>
#include <optional>

#include "pllf/error.hpp"

namespace pllf {
namespace {

constexpr double kLargestFactor = 1e15;  // HiGHS takes none larger.
constexpr double kBigM = 1e4;            // Times the smallest coefficient of its row.
constexpr double kTolerance = 1e-7;      // On a row as HiGHS has it.
constexpr double kStrictTolerance = 1e-9;
constexpr double kCostTolerance = 1e-9;
constexpr size_t kMostBranches = 20'000;

// HiGHS gives each thread a pool of workers, of the size that its first solve there asks for, and
// fails a solve that asks for another. A new thread neither meets the caller's pool nor leaves one.
void on_own_thread(const auto& work) { std::async(std::launch::async, work).get(); }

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

std::string describe(const Program& program, const Program::Row& row) {
  return concat(program.name, ", line ", row.line, ": the row", row.name.empty() ? "" : " \"",
                row.name, row.name.empty() ? "" : "\"");
}

double size_of(const Program::Term& term) { return std::abs(term.factor); }

// How large a variable without bounds is taken to get.
double largest_limit(const Program& program) {
  double largest = 1e4;
  const auto note = [&](const auto& part) {
    for (const double limit : {part.lower, part.upper}) {
      if (std::isfinite(limit)) largest = std::max(largest, std::abs(limit));
    }
  };
  std::ranges::for_each(program.variables, note);
  std::ranges::for_each(program.rows, note);
  return largest;
}

// The size that a row's tolerance is measured in. That of x <= 1e9 a is 1, and that of
// 1e-9 x <= a is 1e-9, since a binary's coefficient says nothing of what it switches.
double unit_of(const Program& program, const Program::Row& row) {
  double largest = 0;
  double switched = 0;
  for (const auto& term : row.terms) {
    const auto& own = program.variables[term.variable];
    largest = std::max(largest, size_of(term));
    if (!own.whole || own.upper - own.lower > 1) switched = std::max(switched, size_of(term));
  }
  return kLargestFactor * switched > largest ? switched : largest;
}

// The row without terms that cannot matter, such as the 6e-17 that a cosine leaves for 0.
std::vector<Program::Term> significant(const Program& program, const Program::Row& row,
                                       double largest_limit) {
  const double negligible = 1e-9 * std::min(unit_of(program, row), 1.0);
  auto terms = row.terms;
  std::erase_if(terms, [&](const auto& term) {
    const auto& own = program.variables[term.variable];
    const double reach = std::clamp(std::max(-own.lower, own.upper), 1.0, largest_limit);
    return size_of(term) * reach < negligible;
  });
  return terms;
}

// HiGHS drops coefficients under 1e-9, and its tolerances are absolute. So a power of two brings
// the row's unit up to about 1 and its smallest coefficient above that. A row is scaled down only
// if all of it is large, or the x of x <= 1e9 a would vanish in the tolerance.
double scale_for(const Program& program, const Program::Row& row,
                 const std::vector<Program::Term>& terms) {
  if (terms.empty()) return 1;
  const auto [least, most] = std::ranges::minmax(terms, {}, size_of);
  const double wanted = size_of(least) > 1e4
                            ? 1 / size_of(least)
                            : std::max({1.0, 1 / unit_of(program, row), 1e-8 / size_of(least)});
  const double scale = std::exp2(std::floor(std::log2(wanted)));
  if (!(scale * size_of(most) < kLargestFactor)) {
    fail(describe(program, row), " has the coefficients ", most.factor, " for \"",
         program.variables[most.variable].name, "\" and ", least.factor, " for \"",
         program.variables[least.variable].name,
         "\", which are too far apart to solve; use a smaller big M, or other units");
  }
  return scale;
}

// Where x <= 1e9 a and x <= 5, HiGHS's presolve finds that `a` need never be over 5e-9, and fixes
// it at 0. That answer is feasible but not the best, so no check would catch it.
bool has_big_m(const Program& program, const std::vector<Program::Term>& terms) {
  double least = Program::kUnlimited;
  double most = 0;
  for (const auto& [j, factor] : terms) {
    least = std::min(least, std::abs(factor));
    if (program.variables[j].whole) most = std::max(most, std::abs(factor));
  }
  return most >= kBigM * least;
}

// What a variable, or a row's sum, may be in one solve.
struct Domain {
  double lower, upper;
  bool whole = false, semi = false;

  bool splits() const { return semi || (whole && lower < upper); }
  // HiGHS refuses other semi-continuous variables, or cuts their range short.
  bool semi_for_highs() const { return semi && lower > 0 && upper <= std::min(1e5, kBigM * lower); }
  double nearest(double value) const {
    const double inside = std::min(std::max(whole ? std::round(value) : value, lower), upper);
    return semi && std::abs(value) < std::abs(value - inside) ? 0 : inside;
  }
};

}  // namespace

// HiGHS takes a binary of 5e-7 for 0, though times a big M it may carry all the flow. So an answer
// is rounded and checked, and one that fails is branched on: a fixed variable cannot leak.
class HighsSolver::Session {
 public:
  explicit Session(const HighsSolver& owner) : owner_(owner), program_(owner.program_) {
    {
      const std::scoped_lock lock(owner.mutex_);
      if (!owner.idle_.empty()) {
        highs_ = std::move(owner.idle_.back());
        owner.idle_.pop_back();
        return;
      }
    }
    highs_ = quiet_highs();
    if (owner.discrete_) return;
    highs_->passModel(owner.lp_);
    highs_->setOptionValue("dual_feasibility_tolerance", 1e-9);
    highs_->setOptionValue("presolve", "off");
    highs_
        ->run();  // HiGHS keeps the scaling of its first solve, so that is the same in every copy.
  }

  HighsBasis basis() const { return highs_->getBasis(); }

  void give_back() && {
    impose({});
    const std::scoped_lock lock(owner_.mutex_);
    owner_.idle_.push_back(std::move(highs_));
  }

  Outcome solve(std::span<const Limits> limits, std::span<const double> costs,
                std::span<double> values) {
    const auto cost_of = [&](const std::vector<double>& point) {
      return std::inner_product(costs.begin(), costs.end(), point.begin(), 0.0);
    };
    std::optional<double> least;
    std::vector<Branch> open{{{limits.begin(), limits.end()}}};
    for (size_t count = 0; !open.empty(); ++count) {
      require(count < kMostBranches, program_.name, " is not solved after ", count, " branches on ",
              "answers that break a constraint; use a smaller big M, or bound the variables");
      const Branch branch = std::move(open.back());
      open.pop_back();
      set_domains(branch.limits);
      const Outcome outcome = run(branch, costs);
      if (outcome == Outcome::unbounded) return outcome;
      if (outcome == Outcome::infeasible) continue;
      const double bound = cost_of(raw_);
      if (least && bound >= *least) continue;

      std::vector<double> point(raw_.size());
      for (size_t j = 0; j < point.size(); ++j) point[j] = domains_[j].nearest(raw_[j]);
      const Program::Row* broken = broken_row(point);
      if (broken == nullptr && (!least || cost_of(point) < *least)) {
        least = cost_of(point);
        std::ranges::copy(point, values.begin());
      }
      if (broken != nullptr) {
        mend(branch, *broken, point, open);
      } else if (cost_of(point) > bound + kCostTolerance) {
        std::vector<Program::Term> objective;
        for (size_t j = 0; j < costs.size(); ++j) objective.push_back({j, costs[j]});
        if (const auto j = leakiest(objective, point)) split(branch, *j, point[*j], open);
      }
    }
    return least ? Outcome::optimal : Outcome::infeasible;
  }

 private:
  struct Branch {
    std::vector<Limits> limits;
    bool strict = false;
  };

  void set_domains(std::span<const Limits> limits) {
    domains_.clear();
    for (const auto& v : program_.variables) {
      domains_.push_back({v.lower, v.upper, v.whole, v.semi});
    }
    for (const auto& row : program_.rows) domains_.push_back({row.lower, row.upper});
    for (const auto& [v, lower, upper] : limits) domains_[v] = {lower, upper, domains_[v].whole};
    for (Domain& own : domains_) {
      if (!own.whole) continue;
      own.lower = std::ceil(own.lower - kTolerance);
      own.upper = std::floor(own.upper + kTolerance);
      if (own.semi && own.lower > own.upper) own = {0, 0};
    }
  }

  // Sets the limits of the HiGHS that is kept for a program without discrete variables.
  void impose(std::span<const Limits> limits) {
    if (std::ranges::equal(limits, imposed_)) return;
    set_domains(limits);
    imposed_.insert(imposed_.end(), limits.begin(), limits.end());
    for (const Limits& changed : imposed_) {
      const auto index = static_cast<HighsInt>(changed.variable) - owner_.lp_.num_col_;
      const Domain& own = domains_[changed.variable];
      if (index < 0) {
        highs_->changeColBounds(static_cast<HighsInt>(changed.variable), own.lower, own.upper);
      } else {
        const double scale = owner_.row_scales_[index];
        highs_->changeRowBounds(index, scale * own.lower, scale * own.upper);
      }
    }
    imposed_.assign(limits.begin(), limits.end());
    started_ = false;
  }

  HighsLp model(std::vector<double> costs) const {
    HighsLp lp = owner_.lp_;
    lp.col_cost_ = std::move(costs);
    for (size_t j = 0; j < lp.col_cost_.size(); ++j) {
      const Domain& own = domains_[j];
      const bool widened = own.semi && !own.semi_for_highs();
      lp.col_lower_[j] = widened ? std::min(own.lower, 0.0) : own.lower;
      lp.col_upper_[j] = widened ? std::max(own.upper, 0.0) : own.upper;
      using enum HighsVarType;
      lp.integrality_.push_back(own.semi_for_highs() ? (own.whole ? kSemiInteger : kSemiContinuous)
                                                     : (own.whole ? kInteger : kContinuous));
    }
    for (size_t i = 0; i < program_.rows.size(); ++i) {
      lp.row_lower_[i] = owner_.row_scales_[i] * domains_[lp.col_cost_.size() + i].lower;
      lp.row_upper_[i] = owner_.row_scales_[i] * domains_[lp.col_cost_.size() + i].upper;
    }
    return lp;
  }

  Outcome run(const Branch& branch, std::span<const double> costs) {
    // Against HiGHS's absolute tolerances, these sizes tell costs apart to 1e-12 of the largest.
    std::vector<double> scaled(costs.begin(), costs.end());
    for (double& cost : scaled) cost *= owner_.discrete_ ? 0x1p20 : 0x1p10;
    if (!owner_.discrete_ && !branch.strict) {
      impose(branch.limits);
      if (!started_) {  // At the same basis, or the winner of a tie would depend on the last loan.
        highs_->clearSolver();
        if (owner_.start_.valid) highs_->setBasis(owner_.start_);
        started_ = true;
      }
      highs_->changeColsCost(0, highs_->getNumCol() - 1, scaled.data());
      // From a given basis HiGHS is now and then unsure. Its own start and tolerance settle that.
      if (const Outcome outcome = call(*highs_); outcome != Outcome::unsure) return outcome;
    }
    const auto fresh = quiet_highs();
    if (branch.strict) {
      fresh->setOptionValue("primal_feasibility_tolerance", kStrictTolerance);
      fresh->setOptionValue("mip_feasibility_tolerance", kStrictTolerance);
    }
    const HighsLp lp = model(std::move(scaled));
    for (const bool presolve : {true, false}) {
      if (presolve && owner_.big_m_) continue;
      fresh->setOptionValue("presolve", presolve ? "on" : "off");
      require(fresh->passModel(lp) != HighsStatus::kError, "HiGHS refuses ", program_.name,
              "; give its numbers units that keep them under 1e20");
      if (const Outcome outcome = call(*fresh); outcome != Outcome::unsure) return outcome;
    }
    fail("HiGHS could not solve ", program_.name, " (",
         fresh->modelStatusToString(fresh->getModelStatus()),
         "); bring its coefficients closer in size");
  }

  Outcome call(Highs& highs) {
    highs.run();
    switch (highs.getModelStatus()) {
      case HighsModelStatus::kOptimal:
        raw_ = highs.getSolution().col_value;
        return Outcome::optimal;
      case HighsModelStatus::kInfeasible:
        return Outcome::infeasible;
      case HighsModelStatus::kUnbounded:
      case HighsModelStatus::kUnboundedOrInfeasible:
        return Outcome::unbounded;
      default:
        return Outcome::unsure;
    }
  }

  const Program::Row* broken_row(std::span<const double> point) const {
    for (size_t i = 0; i < program_.rows.size(); ++i) {
      double sum = 0;
      double slack = kTolerance / owner_.row_scales_[i];
      for (const auto& [j, factor] : program_.rows[i].terms) {
        sum += factor * point[j];
        // A whole number is exact, so its big M excuses only the rounding of the sum.
        slack += (domains_[j].whole ? 1e-15 : 1e-12) * std::abs(factor * point[j]);
      }
      const Domain& own = domains_[point.size() + i];
      const bool met = sum >= own.lower - slack && sum <= own.upper + slack;
      if (!met) return &program_.rows[i];
    }
    return nullptr;
  }

  // The discrete variable whose rounding changed this sum most, if any did.
  std::optional<size_t> leakiest(std::span<const Program::Term> terms,
                                 std::span<const double> point) const {
    std::optional<size_t> found;
    double most = 0;
    for (const auto& [j, factor] : terms) {
      const double leak = std::abs(factor * (point[j] - raw_[j]));
      if (!domains_[j].splits() || leak <= most) continue;
      found = j;
      most = leak;
    }
    return found;
  }

  // Opens branches that rule out the answer that broke this row.
  void mend(const Branch& branch, const Program::Row& row, std::span<const double> point,
            std::vector<Branch>& open) const {
    if (const auto j = leakiest(row.terms, point)) {
      split(branch, *j, point[*j], open);
    } else if (!branch.strict) {
      open.push_back({branch.limits, true});
    } else {
      const auto term = std::ranges::find_if(
          row.terms, [&](const auto& t) { return domains_[t.variable].splits(); });
      require(term != row.terms.end(), describe(program_, row), " is broken by the best decision ",
              "that HiGHS finds; bring the program's coefficients closer in size");
      split(branch, term->variable, point[term->variable], open);
    }
  }

  void split(const Branch& branch, size_t j, double value, std::vector<Branch>& open) const {
    const auto add = [&](double lower, double upper) {
      if (lower <= upper) open.emplace_back(branch).limits.push_back({j, lower, upper});
    };
    const Domain& own = domains_[j];
    if (own.semi) {
      add(0, 0);
      add(own.lower, own.upper);
    } else {
      add(value, value);
      add(own.lower, value - 1);
      add(value + 1, own.upper);
    }
  }

  const HighsSolver& owner_;
  const Program& program_;
  std::unique_ptr<Highs> highs_;
  std::vector<Limits> imposed_;  // On `highs_`.
  bool started_ = false;
  std::vector<Domain> domains_;  // Of the branch at hand.
  std::vector<double> raw_;      // HiGHS's last answer.
};

HighsSolver::HighsSolver(const Program& program)
    : program_(program),
      discrete_(std::ranges::any_of(program.variables, [](auto& v) { return v.whole || v.semi; })) {
  auto& matrix = lp_.a_matrix_;
  matrix.format_ = MatrixFormat::kRowwise;
  matrix.num_col_ = lp_.num_col_ = static_cast<HighsInt>(program.variables.size());
  matrix.num_row_ = lp_.num_row_ = static_cast<HighsInt>(program.rows.size());
  lp_.col_cost_.resize(program.variables.size());
  for (const auto& variable : program.variables) {
    lp_.col_lower_.push_back(variable.lower);
    lp_.col_upper_.push_back(variable.upper);
  }
  const double reach = largest_limit(program);
  for (const auto& row : program.rows) {
    const auto terms = significant(program, row, reach);
    const double scale = row_scales_.emplace_back(scale_for(program, row, terms));
    big_m_ = big_m_ || has_big_m(program, terms);
    for (const auto& [j, factor] : terms) {
      matrix.index_.push_back(static_cast<HighsInt>(j));
      matrix.value_.push_back(scale * factor);
    }
    matrix.start_.push_back(static_cast<HighsInt>(matrix.index_.size()));
    lp_.row_lower_.push_back(scale * row.lower);
    lp_.row_upper_.push_back(scale * row.upper);
  }
  matrix.ensureColwise();
  if (discrete_) return;
  on_own_thread([&] {
    Session session(*this);
    start_ = session.basis();
    std::move(session).give_back();
  });
}

void HighsSolver::lend(const std::function<void(const ProgramSolve&)>& work) const {
  on_own_thread([&] {
    Session session(*this);
    work(std::bind_front(&Session::solve, &session));
    std::move(session).give_back();
  });
}

}  // namespace pllf
