#include "loss_search/loss_menu.hpp"

#include <iomanip>
#include <numeric>

#include "model/loss_inputs.hpp"
#include "pllf/centred_loss.hpp"

namespace pllf {
namespace {

constexpr double kCentring = CentredLoss::kUsualCentring;

// Per target, the mean under and over costs where the problem has them.
std::vector<MissCosts> usual_costs(const Problem& problem, const Dataset& data) {
  std::vector<MissCosts> usual(data.targets(), {1, 1});
  if (!has_miss_costs(problem, data)) return usual;
  const Dataset costed =
      with_miss_costs({.labels = data.labels, .starts = data.starts, .known = data.known}, problem);
  const auto under = data.means([&](size_t i) { return costed.under[i]; });
  const auto over = data.means([&](size_t i) { return costed.over[i]; });
  for (size_t t = 0; t < usual.size(); ++t) usual[t] = {under[t], over[t]};
  return usual;
}

// Per target, of the errors less a share of their decision's mean.
std::vector<double> spreads_of(const Dataset& data, const Matrix<double>& predictions,
                               double centring) {
  Matrix<double> moved = predictions;
  std::ranges::copy(CentredLoss(data, centring).centred({predictions}), moved.begin());
  return robust_spreads(data, [&](size_t i) { return data.labels[i] - moved[i]; });
}

}  // namespace

LossChoice LossMenu::plain(const Problem& problem, const Dataset& data) {
  LossChoice loss{LossKind::given};
  for (const auto& [under, over] : usual_costs(problem, data)) {
    loss.given.push_back(Loss::under_over(under, over));
  }
  return loss;
}

LossMenu::LossMenu(const HeldOut& rows, const Matrix<double>& first, std::vector<LossChoice> wanted)
    : rows_(rows), first_(first), wanted_(std::move(wanted)) {
  using enum LossKind;
  const Problem& problem = rows.problem();
  const Dataset& data = rows.data();
  const bool compares = problem.linear() && data.labels.size() > data.decisions();
  if (wants(pllf)) {
    for (const SlopeShape shape : shape_design()) design_.push_back({shape});
    for (const double knee : {1.0, 2.5}) offer(at({}, false, knee));
  }
  if (wants(pllf) && wants(centred) && compares) {
    for (const size_t k : {1, 3, 5, 7}) design_.push_back({design_[k].shape, kCentring});
  }
  // The shapes have the mean costs, but these may differ by row.
  if (wanted_.empty() && !data.known.empty() && has_miss_costs(problem, data)) offer({{quantile}});

  const auto spreads = spreads_of(data, first, kCentring);
  const double spread =
      std::reduce(spreads.begin(), spreads.end()) / static_cast<double>(spreads.size());
  const std::vector<LossChoice> usual{
      {.kind = centred, .settings = {{"centring", 0.97}}},
      {.kind = margin, .given = {Loss::absolute()}},
      {.kind = spo_plus},
      {.kind = spo_report, .settings = {{"report", 1 / spread}, {"centring", kCentring}}},
      {.kind = perturbed, .settings = {{"sigma", spread}, {"draws", 1}}}};
  const auto sparing = [&](LossChoice loss) {
    if (loss.traits().on_decisions && problem.slow()) {
      loss.settings.emplace("solved", share_to_solve(problem));
    }
    return NamedLoss{std::move(loss)};
  };
  for (const LossChoice& loss : usual) {
    if (compares && wants(loss.kind)) offer(sparing(loss));
  }
  for (const LossChoice& loss : wanted_) {
    const bool varied = loss == LossChoice{loss.kind} &&
                        (loss.kind == pllf || loss.kind == squared ||
                         std::ranges::count(usual, loss.kind, &LossChoice::kind) > 0);
    if (!varied) offer(sparing(loss));
  }
}

bool LossMenu::wants(LossKind kind) const {
  if (!wanted_.empty()) return std::ranges::count(wanted_, LossChoice{kind}) > 0;
  return kind == LossKind::pllf || unused_costs({kind}, rows_.data()) == nullptr;
}

void LossMenu::offer(NamedLoss rival) {
  if (rival.description.empty()) rival.description = "the " + rival.loss.describe();
  rivals_.push_back(std::move(rival));
}

NamedLoss LossMenu::at(CentredShape point, bool exact, double knee) const {
  const Dataset& data = rows_.data();
  const auto& [shape, centring] = point;
  NamedLoss made{{centring > 0 ? LossKind::centred : LossKind::given}};
  if (exact && shape == SlopeShape{0, 1} && !has_miss_costs(rows_.problem(), data)) {
    made = {{centring > 0 ? LossKind::centred : LossKind::squared}, "squared error"};
  } else {
    const auto spreads = spreads_of(data, first_, centring);
    const auto costs = usual_costs(rows_.problem(), data);
    for (size_t t = 0; t < costs.size(); ++t) {
      made.loss.given.push_back(
          shape.loss(spreads[t], knee).weighted(costs[t].under, costs[t].over));
    }
    made.description = concat(std::setprecision(2), "a piecewise loss (tilt ", shape.tilt,
                              ", bend ", shape.bend, knee > 0 ? concat(", knee ", knee) : "", ")");
  }
  if (centring > 0) {
    made.loss.settings["centring"] = centring;
    made.description += concat(", with a centring of ", centring);
  }
  return made;
}

LossChoice LossMenu::on_items(const Loss& standard) const {
  LossChoice loss{LossKind::given};
  for (const double spread : spreads_of(rows_.data(), first_, 0)) {
    loss.given.push_back(standard.rescaled(spread));
  }
  return loss;
}

}  // namespace pllf
