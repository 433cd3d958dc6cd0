#include "pllf/loss_kinds.hpp"

#include <array>

#include "model/candidate_fitter.hpp"
#include "pllf/centred_loss.hpp"
#include "pllf/decision_losses.hpp"
#include "pllf/piecewise.hpp"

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

// The first that a search tries is its main loss, which every learner trains under.
constexpr std::array kLosses{
    LossTraits{.kind = LossKind::centred,
               .name = "centred",
               .needs = linear_cost,
               .tried = true,
               .consistent = true,
               .make = [](const LossInputs& in) -> Made {
                 return std::make_unique<CentredLoss>(in.shifted_labels());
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
               .has_shape = true,
               .pieces =
                   [](const LossInputs& in) {
                     return std::vector{in.choice().shape.loss(in.rivals().spread())};
                   },
               .make = [](const LossInputs& in) -> Made {
                 return std::make_unique<MarginLoss>(in.data(), in.rivals(), in.pieces()[0]);
               }},
    LossTraits{.kind = LossKind::spo_plus,
               .name = "spo+",
               .needs = linear_cost,
               .tried = true,
               .on_decisions = true,
               .calls_solver = true,
               .make = [](const LossInputs& in) -> Made {
                 return std::make_unique<SpoPlus>(in.hindsight());
               }},
    LossTraits{.kind = LossKind::spo_report,
               .name = "spo+report",
               .needs = linear_cost,
               .on_decisions = true,
               .calls_solver = true,
               .make = [](const LossInputs& in) -> Made {
                 return std::make_unique<SpoPlus>(in.hindsight(), 0.1 / in.deviation());
               }},
    LossTraits{.kind = LossKind::perturbed,
               .name = "perturbed",
               .needs = linear_cost,
               .on_decisions = true,
               .calls_solver = true,
               .make = [](const LossInputs& in) -> Made {
                 return std::make_unique<PerturbedLoss>(in.hindsight(),
                                                        PerturbedLoss::Options{in.deviation() / 2});
               }},
    LossTraits{.kind = LossKind::given,
               .name = "given",
               .takes_sides = true,
               .has_breakpoints = true,
               .pieces = [](const LossInputs& in) { return in.choice().given; },
               .make = on_labels}};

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

void require_suitable(const LossChoice& loss, const Problem& problem, const Dataset& data) {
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
