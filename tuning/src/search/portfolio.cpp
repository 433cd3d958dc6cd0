#include "search/portfolio.hpp"

#include <array>

#include "pllf/shape_search.hpp"

namespace pllf {
namespace {

// The last stage where every pass calls a slow solver.
constexpr int kFewStages = 3;
// The last fit holds the long view of all the rows, a few times over.
constexpr size_t kMostStackedCells = 250'000'000;

// The places that each learner has in the portfolio. They differ in loss, start and set-up, so that
// their errors do too.
struct Role {
  enum class Loss : unsigned char { main, squared, solver };
  Loss loss;
  bool from_pilot;
  bool on_rival = false;
};
constexpr std::array kRoles{Role{Role::Loss::main, true}, Role{Role::Loss::squared, false},
                            Role{Role::Loss::main, true, true}, Role{Role::Loss::solver, true}};

}  // namespace

Portfolio::Portfolio(const CandidateFitter& fitter, const Problem& problem,
                     const Learners& learners, const TuneOptions& options, bool by_regret)
    : fitter_(fitter),
      problem_(problem),
      learners_(learners),
      options_(options),
      losses_(suitable_losses(problem, fitter.data(), options.losses)),
      ridge_(options.pilots.at({})) {
  if (!learners[0]->takes_any_loss()) {
    const auto squared = std::ranges::count(losses_, LossChoice());
    require(squared > 0 && options.losses.size() <= 1 && fitter.data().scales.empty(), "the ",
            learners[0]->title(), " model takes only squared error; choose another model or loss");
    losses_ = {LossChoice()};
  }
  // Squared error cannot tell which of the other losses would decide well.
  if (!by_regret && std::ranges::count(losses_, LossChoice()) > 0) losses_ = {LossChoice()};
}

bool Portfolio::allows(const Candidate& candidate) const {
  return std::ranges::count(losses_, candidate.loss.kind, &LossChoice::kind) > 0;
}

Portfolio::Candidates Portfolio::set_ups() const {
  const DerivedKinds offered = fitter_.derived().offers();
  const DerivedKinds& wanted = options_.derived;
  const bool in_own_units =
      std::ranges::any_of(losses_, [](auto& loss) { return !loss.given.empty(); });
  const bool can_log =
      options_.log_link && !in_own_units && !Link::logs_of(fitter_.data().labels).identity();
  // Where items are decided one by one, a user may ask about any few, and must get the same answer.
  const bool groups = offered.groups && wanted.groups && !has_miss_costs(problem_, fitter_.data());
  const Dataset& data = fitter_.data();
  const bool can_stack =
      offered.stacked && wanted.stacked &&
      data.labels.size() * fitter_.derived().stacking.width(data.features.cols()) <=
          kMostStackedCells;
  const auto ways = [](bool both) { return both ? std::vector{false, true} : std::vector{false}; };
  Candidates candidates;
  for (const bool log : ways(can_log)) {
    for (const bool stacked : ways(can_stack)) {
      for (const bool codes : ways((offered.codes || stacked) && wanted.codes)) {
        const DerivedKinds basis{
            .logs = log && wanted.logs, .codes = codes, .groups = groups, .stacked = stacked};
        candidates.push_back({.learner = ridge_, .basis = basis, .pilot = {log, basis}});
      }
    }
  }
  return candidates;
}

Candidate Portfolio::make(size_t learner, const Footing& footing, const Pilot& pilot,
                          LossChoice loss, bool from_pilot) const {
  if (footing.shapes.contains(loss.kind)) loss.shape = footing.shapes.at(loss.kind);
  const LossTraits& traits = loss.traits();
  Candidate candidate{learners_[learner], std::move(loss), pilot.basis, pilot,
                      from_pilot && options_.from_pilot};
  const int stages = options_.stages ? candidate.learner->doublings() : 0;
  if (stages > kFewStages + 1) candidate.stage = stages - 3;
  if (slow(candidate.loss)) candidate.stage = kFewStages;
  if (candidate.learner == options_.pilots.path) {
    // It would gain nothing from a start of its own kind, but for a decision loss, which has little
    // to say about a model that is still far off. Stochastic steps have no path of penalties.
    candidate.from_pilot = candidate.from_pilot && traits.on_decisions;
    if (traits.calls_solver) candidate.learner = ridge_;
  } else {
    // It finds such patterns itself, and runs that differ only in them can share its fits.
    candidate.pilot.basis.codes = false;
    candidate.basis.codes = options_.derived.codes && !candidate.learner->splits();
    candidate.basis.pilot = options_.derived.pilot && candidate.from_pilot;
    if (!candidate.learner->takes_any_features()) candidate.basis = {};
  }
  return candidate;
}

Portfolio::Candidates Portfolio::shapes(const Footing& footing, const LossChoice& loss) const {
  Candidates candidates;
  for (const SlopeShape shape : shape_design()) {
    candidates.push_back(
        make(0, footing, footing.leader, {loss.kind, shape, {}, loss.settings}, true));
    // So many have no time for a path of penalties.
    if (learners_[0] == options_.pilots.path) candidates.back().learner = ridge_;
  }
  return candidates;
}

Portfolio::Candidates Portfolio::members(const Footing& footing, size_t learner) const {
  Candidates candidates;
  const auto add = [&](const Pilot& pilot, const LossChoice& loss, bool from_pilot) {
    const Candidate candidate =
        make(learner, footing, pilot, learners_[learner]->takes_any_loss() ? loss : LossChoice(),
             from_pilot);
    if (std::ranges::count(candidates, candidate) == 0) candidates.push_back(candidate);
  };
  const auto solver =
      std::ranges::find_if(losses_, [](auto& loss) { return loss.traits().calls_solver; });
  for (const Role& role : kRoles) {
    if (role.on_rival && !footing.rival) continue;
    // Trees pass over all the decisions at every step, which is too many solves.
    if (role.loss == Role::Loss::solver &&
        (solver == losses_.end() || learners_[learner]->splits())) {
      continue;
    }
    add(role.on_rival ? footing.rival.value_or(footing.leader) : footing.leader,
        role.loss == Role::Loss::main     ? losses_[0]
        : role.loss == Role::Loss::solver ? *solver
                                          : LossChoice(),
        role.from_pilot);
  }
  // The first learner is quick enough for every loss, and losses that are asked for are all tried.
  for (const LossChoice& loss : losses_) {
    const bool too_slow = slow(loss) && learners_[learner]->splits();
    if (!options_.losses.empty() || (learner == 0 && !too_slow)) add(footing.leader, loss, true);
  }
  return candidates;
}

std::optional<Candidate> Portfolio::longer(Candidate best) const {
  const int stages = best.learner->doublings();
  if (stages <= kFewStages + 1 || best.stage != stages - 3 || slow(best.loss)) return std::nullopt;
  best.stage = Candidate::kLastStage;
  return best;
}

Candidate Portfolio::quickest(const Footing& footing) const {
  Candidate candidate = make(0, footing, footing.leader, losses_[0], true);
  if (learners_[0] != options_.pilots.path) candidate.stage = kFewStages;
  return candidate;
}

}  // namespace pllf
