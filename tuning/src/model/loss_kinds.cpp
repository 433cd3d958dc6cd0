#include "pllf/loss_kinds.hpp"

#include <array>
#include <iomanip>
#include <ranges>

#include "model/loss_inputs.hpp"
#include "pllf/centred_loss.hpp"
#include "pllf/decision_losses.hpp"
#include "pllf/piecewise.hpp"
#include "pllf/ranking_loss.hpp"
#include "pllf/regret_losses.hpp"

namespace pllf {
namespace {

using enum LossTraits::Needs;
using Made = std::unique_ptr<Objective>;

std::vector<Loss> two_slopes(const LossInputs& /*in*/) { return {Loss::absolute()}; }
Made on_labels(const LossInputs& in) {
  return std::make_unique<PiecewiseLoss>(in.labels(), in.pieces());
}
Made on_costed_labels(const LossInputs& in) {
  return std::make_unique<PiecewiseLoss>(in.costed_labels(), in.pieces());
}

template <class Class, class... Own>
Made solving(const LossInputs& in, const Own&... own) {
  return std::make_unique<Class>(in.hindsight(), own..., in.solver_options());
}

template <class Class, bool Multiplies, int Draws>
Made perturbing(const LossInputs& in) {
  return solving<Class>(in,
                        Perturbation{in.setting("sigma", Multiplies ? 0.25 : in.deviation() / 2),
                                     in.count("draws", Draws), Multiplies});
}

template <class Class>
Made regularising(const LossInputs& in) {
  return solving<Class>(in, in.setting("strength", in.deviation()));
}

// A step behind goes both ways by default, since alone it holds on to whatever is decided at first.
Made interpolating(const LossInputs& in, InterpolatedRegret::Steps steps) {
  const double step = in.setting("step", std::max(steps.ahead, steps.behind));
  const bool backwards = steps.behind > 0;
  const bool both = in.setting("two_sided", backwards ? 1 : 0) != 0;
  steps.ahead = both || !backwards ? step : 0;
  steps.behind = both || backwards ? step : 0;
  return solving<InterpolatedRegret>(in, steps);
}

template <bool Adaptive>
Made implicit_mle(const LossInputs& in) {
  return interpolating(in, {.ahead = 1,
                            .sigma = in.setting("sigma", in.deviation() / 2),
                            .draws = in.count("draws", 3),
                            .adaptive = Adaptive});
}

template <RankingLoss::Kind Kind>
Made ranking(const LossInputs& in) {
  const bool soft = Kind == RankingLoss::Kind::listwise;
  return solving<RankingLoss>(in, Kind, soft ? in.setting("temperature", in.deviation()) : 1);
}

// The row of a `SolverObjective`.
constexpr LossTraits solver_loss(LossKind kind, std::string_view name, std::string_view settings,
                                 Made (*make)(const LossInputs&), bool tried = false) {
  return {.kind = kind,
          .name = name,
          .needs = linear_cost,
          .tried = tried,
          .on_decisions = true,
          .calls_solver = true,
          .random = settings.find("draws") != std::string_view::npos,
          .settings = settings,
          .make = make};
}

// The first that a search tries is its main loss, which every learner trains under.
constexpr std::array kLosses{
    LossTraits{.kind = LossKind::centred,
               .name = "centred",
               .needs = linear_cost,
               .tried = true,
               .consistent = true,
               .takes_pieces = true,
               .settings = "centring",
               .make = [](const LossInputs& in) -> Made {
                 return std::make_unique<CentredLoss>(
                     in.pieces().empty() ? in.shifted_labels() : in.labels(),
                     in.setting("centring", CentredLoss::kUsualCentring), in.pieces());
               }},
    LossTraits{.kind = LossKind::quantile,
               .name = "quantile",
               .needs = miss_costs,
               .tried = true,
               .consistent = true,
               .takes_sides = true,
               .pieces = two_slopes,
               .make = on_costed_labels},
    LossTraits{.kind = LossKind::squared,
               .name = "squared",
               .tried = true,
               .consistent = true,
               .make = [](const LossInputs& in) -> Made {
                 return std::make_unique<SquaredError>(in.shifted_labels());
               }},
    LossTraits{.kind = LossKind::absolute,
               .name = "absolute",
               .takes_sides = true,
               .pieces = two_slopes,
               .make = on_labels},
    LossTraits{.kind = LossKind::pllf,
               .name = "pllf",
               .tried = true,
               .takes_pieces = true,
               .has_shape = true,
               .takes_sides = true,
               .has_breakpoints = true,
               .pieces =
                   [](const LossInputs& in) {
                     std::vector<Loss> each;
                     for (const double spread : in.spreads()) {
                       each.push_back(in.choice().shape.loss(spread));
                     }
                     return each;
                   },
               .make = on_costed_labels},
    LossTraits{.kind = LossKind::margin,
               .name = "margin",
               .needs = linear_cost,
               .tried = true,
               .on_decisions = true,
               .random = true,
               .takes_pieces = true,
               .has_shape = true,
               .settings = "draws solved",
               .pieces =
                   [](const LossInputs& in) {
                     return std::vector{in.choice().shape.loss(in.margin_spread())};
                   },
               .make =
                   [](const LossInputs& in) {
                     const auto pieces = in.pieces();
                     require(pieces.size() == 1, "margins span the items, so they take one loss");
                     return in.on_margins(pieces[0]);
                   }},
    solver_loss(LossKind::spo_plus, "spo+", "", solving<SpoPlus>, true),
    solver_loss(LossKind::spo_report, "spo+report", "",
                [](const LossInputs& in) -> Made {
                  return std::make_unique<SpoPlus>(in.hindsight(),
                                                   in.solver_options(0.1 / in.deviation()));
                }),
    solver_loss(LossKind::perturbed, "perturbed", "sigma draws",
                perturbing<PerturbedLoss, false, 3>),
    solver_loss(LossKind::perturbed_mul, "perturbed-mul", "sigma draws",
                perturbing<PerturbedLoss, true, 3>),
    solver_loss(LossKind::regularised, "regularised", "strength", regularising<RegularisedLoss>),
    solver_loss(LossKind::cave, "cave", "", solving<ConeLoss>),
    solver_loss(LossKind::perturbed_regret, "perturbed-regret", "sigma draws",
                perturbing<PerturbedRegret, false, 10>),
    solver_loss(LossKind::perturbed_regret_mul, "perturbed-regret-mul", "sigma draws",
                perturbing<PerturbedRegret, true, 10>),
    solver_loss(LossKind::blackbox, "blackbox", "step two_sided",
                [](const LossInputs& in) { return interpolating(in, {.ahead = 1}); }),
    solver_loss(LossKind::perturbation_gradient, "perturbation-gradient", "step two_sided",
                [](const LossInputs& in) { return interpolating(in, {.behind = 0.5}); }),
    solver_loss(LossKind::imle, "imle", "sigma draws step two_sided", implicit_mle<false>),
    solver_loss(LossKind::adaptive_imle, "adaptive-imle", "sigma draws two_sided",
                implicit_mle<true>),
    solver_loss(LossKind::negative_identity, "negative-identity", "", solving<IdentityRegret>),
    solver_loss(LossKind::regularised_regret, "regularised-regret", "strength",
                regularising<RegularisedRegret>),
    solver_loss(LossKind::nce, "nce", "", ranking<RankingLoss::Kind::contrastive>),
    solver_loss(LossKind::contrastive_map, "contrastive-map", "",
                ranking<RankingLoss::Kind::contrastive_map>),
    solver_loss(LossKind::pointwise, "pointwise", "", ranking<RankingLoss::Kind::pointwise>),
    solver_loss(LossKind::pairwise, "pairwise", "", ranking<RankingLoss::Kind::pairwise>),
    solver_loss(LossKind::listwise, "listwise", "temperature",
                ranking<RankingLoss::Kind::listwise>),
    LossTraits{.kind = LossKind::given,
               .name = "given",
               .takes_pieces = true,
               .takes_sides = true,
               .has_breakpoints = true,
               .make = on_labels}};

void require_well_formed(const LossChoice& loss) {
  const LossTraits& traits = loss.traits();
  require(traits.takes_pieces || loss.given.empty(), "the ", traits.name,
          " loss has no place for a piecewise loss; centred and margin have one");
  if (loss.settings.empty()) return;
  const auto all = concat(traits.settings, traits.calls_solver ? " report centring solved" : "");
  std::vector<std::string> names;
  for (const auto word : std::views::split(all, ' ')) {
    if (!word.empty()) names.emplace_back(word.begin(), word.end());
  }
  for (const auto& [name, value] : loss.settings) {
    require(std::ranges::count(names, name) > 0, "the ", traits.name, " loss has no setting \"",
            name, "\"; it has ", names.empty() ? "none" : joined(names));
    require(value >= 0 && std::isfinite(value), "the ", name, " must be finite and 0 or more, not ",
            value);
  }
}

// What the loss needs that the problem lacks, or null.
const char* lacking(const LossTraits& loss, const Problem& problem, const Dataset& data) {
  if (loss.needs == linear_cost && !problem.linear()) {
    return "a problem whose cost is linear in the predictions; use pllf, squared or absolute";
  }
  if (loss.needs == miss_costs && !has_miss_costs(problem, data)) {
    return "a problem with under and over costs, such as a newsvendor";
  }
  return nullptr;
}

}  // namespace

std::span<const LossTraits> loss_kinds() { return kLosses; }

std::vector<std::string> loss_names() {
  std::vector<std::string> names;
  for (const LossTraits& loss : kLosses) {
    if (loss.kind != LossKind::given) names.emplace_back(loss.name);
  }
  return names;
}

const LossTraits* find_loss(std::string_view name) {
  const auto* const found = std::ranges::find(kLosses, name, &LossTraits::name);
  return found == kLosses.end() ? nullptr : found;
}

const LossTraits& LossChoice::traits() const {
  const auto* const found = std::ranges::find(kLosses, kind, &LossTraits::kind);
  require(found != kLosses.end(), "the loss has no row in the table of losses");
  return *found;
}

LossChoice LossChoice::named(std::string_view name, std::map<std::string, double> settings,
                             std::vector<Loss> given) {
  const LossTraits* found = find_loss(name);
  if (found == nullptr) fail("there is no loss \"", name, "\"; there are ", joined(loss_names()));
  LossChoice loss{.kind = found->kind, .given = std::move(given), .settings = std::move(settings)};
  require_well_formed(loss);
  return loss;
}

std::string LossChoice::describe() const {
  std::vector<std::string> parts;
  if (open_shape()) {
    parts = {concat(std::setprecision(2), "tilt ", shape.tilt, ", bend ", shape.bend)};
  }
  if (!given.empty() && kind != LossKind::given) parts.emplace_back("piecewise");
  for (const auto& [setting, value] : settings) {
    parts.push_back(concat(std::setprecision(2), setting, ' ', value));
  }
  return concat(name(), " loss", parts.empty() ? "" : concat(" (", joined(parts, ", "), ")"));
}

void require_suitable(const LossChoice& loss, const Problem& problem, const Dataset& data) {
  require_well_formed(loss);
  const char* need = lacking(loss.traits(), problem, data);
  require(need == nullptr, "the ", loss.name(), " loss needs ", need);
}

std::vector<LossChoice> suitable_losses(const Problem& problem, const Dataset& data,
                                        const std::vector<LossChoice>& wanted) {
  auto losses = wanted;
  for (const auto& loss : wanted) require_suitable(loss, problem, data);
  for (const LossTraits& loss : kLosses) {
    if (wanted.empty() && loss.tried && lacking(loss, problem, data) == nullptr) {
      losses.push_back({loss.kind});
    }
  }
  const auto first = losses[0].name();
  std::erase_if(losses, [&](auto& loss) { return data.has_sides() && !loss.traits().takes_sides; });
  require(!losses.empty(), "the ", first,
          " loss takes no under or over weights; use pllf, absolute or a loss of your own");
  const auto takes_scales = [](const LossChoice& loss) { return loss.traits().has_breakpoints; };
  require(data.scales.empty() || std::ranges::any_of(losses, takes_scales), "the ", first,
          " loss has no breakpoints for a residual scale to stretch; use pllf");
  if (!data.scales.empty()) std::ranges::stable_partition(losses, takes_scales);
  return losses;
}

}  // namespace pllf
