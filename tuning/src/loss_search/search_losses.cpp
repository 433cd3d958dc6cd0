#include <array>
#include <cmath>

#include "loss_search/loss_menu.hpp"
#include "loss_search/loss_trials.hpp"
#include "model/loss_inputs.hpp"

namespace pllf {
namespace {

using Splits = LossTrials::Splits;
using Series = std::vector<double>;

constexpr CentredShape kUsualShape{{0, 0.3}, 0.2};

// What the first fits show: the baseline, and the size of the errors.
struct Start {
  Start(LossTrials& trials, const Splits& splits, double share) {
    const std::array losses{LossChoice(),
                            LossMenu::plain(splits.rows.problem(), splits.rows.data())};
    first = std::move(trials.run(std::span(losses).first(1), splits, share)[0]);
    takes_squared = first.has_value();
    if (!first) first = std::move(trials.run(std::span(losses).last(1), splits, 0)[0]);
    require(first.has_value(), "the training code takes no loss");
  }
  const Predicted& predicted() const { return first.value(); }

  std::optional<Predicted> first;
  bool takes_squared;
};

// Squared error or, for code that cannot take it, the piecewise loss that follows it.
NamedLoss baseline_of(const LossMenu& menu, const Start& start) {
  if (start.takes_squared) return {{}, "squared error"};
  return {menu.on_items(SlopeShape{0, 1}.loss(1)), "the piecewise loss that follows squared error"};
}

// `ours` is what the search's choices predict for rows that they have not seen.
TunedLoss result_of(NamedLoss chosen, const NamedLoss& plain, const HeldOut& rows,
                    const Predicted& ours, const Predicted& baseline) {
  const Evidence evidence(rows, baseline);
  if (evidence.reported(ours, baseline).gain.mean <= 0) chosen = plain;
  const Predicted& kept = chosen.loss == plain.loss ? baseline : ours;
  const auto& weights = rows.paid_weights();
  return {.loss = std::move(chosen.loss),
          .description = std::move(chosen.description),
          .regret = series_mean(kept.scores, weights, rows.data().dates),
          .squared_error = evidence.reported(kept, baseline),
          .judged =
              static_cast<size_t>(std::ranges::count_if(weights, [](double w) { return w > 0; }))};
}

class DesignSearch {
 public:
  DesignSearch(const Hindsight& hindsight, LossTrials& trials, std::vector<Fold> folds,
               const TuneLossOptions& options)
      : trials_(trials),
        splits_(hindsight, std::move(folds)),
        start_(trials, splits_, 0.05),
        menu_(splits_.rows, start_.predicted().values, options.losses) {
    add(baseline_of(menu_, start_));
    for (const CentredShape point : menu_.design()) design_.push_back(add(at(point)));
    for (const NamedLoss& rival : menu_.rivals()) rivals_.push_back(add(rival));
    std::vector<LossChoice> untried;
    for (const auto& one : std::span(losses_).subspan(start_.takes_squared ? 1 : 0)) {
      untried.push_back(one.loss);
    }
    outcomes_ = trials.run(untried, splits_, 0.9);
    if (start_.takes_squared) outcomes_.insert(outcomes_.begin(), start_.first);
    require(outcomes_[0].has_value(), "the training code takes no loss");

    const Evidence evidence(splits_.rows, outcome(0));
    for (size_t k = 0; k < losses_.size(); ++k) {
      const LossChoice& loss = losses_[k].loss;
      const bool exempt = !outcomes_[k] || (loss.traits().consistent && loss.given.empty());
      doubts_.push_back(
          exempt ? 0
                 : evidence.gain(outcome(k), outcome(0)).error -
                       gain(outcome(k).scores, outcome(0).scores, splits_.rows.weights()).error);
    }
  }

  // Each fold is predicted under the loss that the other folds choose.
  TunedLoss run() const {
    const HeldOut& rows = splits_.rows;
    std::vector<LossChoice> choices;
    for (size_t f = 0, first = 0; f < splits_.folds.size(); ++f) {
      Series weights = rows.weights();
      std::fill_n(&weights[first], splits_.folds[f].validation.size(), 0);
      first += splits_.folds[f].validation.size();
      choices.push_back(choose(weights).loss);
    }
    const auto known = [&](const LossChoice& loss) -> const Predicted* {
      const auto found = std::ranges::find(losses_, loss, &NamedLoss::loss);
      return found == losses_.end() ? nullptr : &outcome(found - losses_.begin());
    };
    TunedLoss tuned = result_of(choose(rows.weights()), losses_[0], rows,
                                trials_.run_each(choices, splits_, known, 0.05), outcome(0));
    for (size_t k = 0; k < losses_.size(); ++k) {
      tuned.tried.push_back({losses_[k].loss, losses_[k].description,
                             outcomes_[k] ? rows.mean(outcome(k).scores) : std::nan("")});
    }
    return tuned;
  }

 private:
  NamedLoss at(CentredShape point) const {
    return menu_.at(point,
                    start_.takes_squared && unused_costs({}, splits_.rows.data()) == nullptr);
  }
  const Predicted& outcome(size_t k) const { return outcomes_[k].value(); }

  size_t add(NamedLoss one) {
    const size_t place = std::ranges::find(losses_, one.loss, &NamedLoss::loss) - losses_.begin();
    if (place == losses_.size()) losses_.push_back(std::move(one));
    return place;
  }

  Estimate gain(const Series& ours, const Series& theirs, const Series& weights) const {
    return compare(ours, theirs, weights, splits_.rows.data().dates).gain;
  }

  struct Leader {
    NamedLoss loss;
    Series regrets;
    double doubt = 0, misfit = 0;
  };

  // One fit's regret is noisy, so the quadratic's stands for that of its lowest point.
  std::optional<Leader> best_shape(const Series& weights) const {
    std::vector<CentredShape> points;
    std::vector<Series> regrets;
    std::vector<double> doubts;
    const bool all =
        std::ranges::all_of(design_, [&](size_t k) { return outcomes_[k].has_value(); });
    for (size_t p = 0; p < design_.size(); ++p) {
      if (!all && menu_.design()[p].centring > 0) continue;
      if (!outcomes_[design_[p]]) return std::nullopt;
      points.push_back(menu_.design()[p]);
      regrets.push_back(outcome(design_[p]).scores);
      doubts.push_back(doubts_[design_[p]]);
    }
    if (points.empty()) return std::nullopt;
    const auto [point, shares, misfit] = lowest_point(points, regrets, weights, kUsualShape);
    Leader best{at(point), Series(weights.size()), 0, misfit};
    for (size_t p = 0; p < points.size(); ++p) {
      best.doubt += shares[p] * doubts[p];
      for (size_t i = 0; i < weights.size(); ++i) best.regrets[i] += shares[p] * regrets[p][i];
    }
    best.doubt = std::max(best.doubt, 0.0);
    return best;
  }

  // The best shape need only be ahead of squared error. A rival is the best of several single fits,
  // so it must lead that by two standard errors, and the shape by one less the quadratic's misfit.
  NamedLoss choose(const Series& weights) const {
    Leader leader{losses_[0], outcome(0).scores};
    if (std::ranges::max(weights) == 0) return leader.loss;
    const double rounding = 1e-9 * std::abs(series_mean(leader.regrets, weights).mean);
    if (auto shape = best_shape(weights);
        shape && gain(shape->regrets, leader.regrets, weights).mean > shape->doubt + rounding) {
      leader = std::move(*shape);
    }
    double lead = rounding;
    NamedLoss chosen = leader.loss;
    for (const size_t k : rivals_) {
      if (!outcomes_[k]) continue;
      const auto ahead = [&](const Series& other, double errors) {
        const Estimate own = gain(outcome(k).scores, other, weights);
        return own.mean - errors * (own.error + doubts_[k]);
      };
      const double sure =
          std::min(ahead(outcome(0).scores, 2), ahead(leader.regrets, 1) + leader.misfit);
      if (!(sure > lead)) continue;
      lead = sure;
      chosen = losses_[k];
    }
    return chosen;
  }

  LossTrials& trials_;
  Splits splits_;
  Start start_;
  LossMenu menu_;
  std::vector<NamedLoss> losses_;  // The baseline first.
  std::vector<size_t> design_, rivals_;
  std::vector<std::optional<Predicted>> outcomes_;
  // What rare, large outcomes add to the standard error of each one's gain over the baseline.
  std::vector<double> doubts_;
};

// The GA scores its losses on the last fold but one, and never sees the last, which judges its
// best.
TunedLoss by_ga(const Hindsight& hindsight, LossTrials& trials, const std::vector<Fold>& folds,
                const GaOptions& ga, std::uint64_t seed) {
  Fold inner = folds[folds.size() - 2];
  std::vector<bool> held(hindsight.data().decisions());
  for (const size_t i : folds.back().validation) held[i] = true;
  std::erase_if(inner.training, [&](size_t i) { return held[i]; });
  require(inner.training.size() >= 2,
          "the GA needs three folds or more: to fit on, to choose on and to report on");
  const Splits choosing(hindsight, {inner});
  const double share = 1 / static_cast<double>(ga.fits() + 3);
  const Start start(trials, choosing, share);
  const LossMenu menu(choosing.rows, start.predicted().values, {});
  const auto regrets = [&](const std::vector<Loss>& standard) {
    std::vector<LossChoice> losses;
    for (const Loss& loss : standard) losses.push_back(menu.on_items(loss));
    Series means;
    for (const auto& one :
         trials.run(losses, choosing, share * static_cast<double>(losses.size()))) {
      means.push_back(choosing.rows.mean(one.value().scores));
    }
    return means;
  };
  const GaResult found = evolve_generations(paper_breakpoints(1), regrets, seed, ga);

  const Splits judging(hindsight, {folds.back()});
  const std::array named{
      baseline_of(menu, start),
      NamedLoss{menu.on_items(found.best), "the slopes that the paper's GA found"}};
  const auto last = trials.run(std::array{named[0].loss, named[1].loss}, judging, 2 * share);
  std::vector<TriedLoss> tried;
  for (size_t k = 0; k < named.size(); ++k) {
    tried.push_back(
        {named[k].loss, named[k].description, judging.rows.mean(last[k].value().scores)});
  }
  TunedLoss tuned = result_of(named[1], named[0], judging.rows, last[1].value(), last[0].value());
  tuned.tried = std::move(tried);
  tuned.history = found.history;
  return tuned;
}

}  // namespace

TunedLoss search_losses(const Hindsight& hindsight, const LossRunner& run,
                        const TuneLossOptions& options) {
  const Dataset& data = hindsight.data();
  auto folds = options.folds.empty() ? contiguous_folds(data) : options.folds;
  check_folds(folds, data.decisions());
  for (const LossChoice& loss : options.losses) require_suitable(loss, hindsight.problem(), data);
  LossTrials trials(hindsight, run, options.progress);
  if (!options.ga) return DesignSearch(hindsight, trials, std::move(folds), options).run();
  require(options.losses.empty(), "the paper's GA tunes its own loss; leave out the losses");
  return by_ga(hindsight, trials, folds, *options.ga, options.seed);
}

}  // namespace pllf
