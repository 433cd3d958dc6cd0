#include "pllf/ranking_loss.hpp"

#include "losses/noise.hpp"
#include "losses/pooled_costs.hpp"

namespace pllf {
namespace {

using Eigen::ArrayXd;

// Turns scores into their softmax, and returns the log of the sum of their exponentials.
double soften(ArrayXd& scores) {
  const double most = scores.maxCoeff();
  scores = (scores - most).exp();
  const double sum = scores.sum();
  scores /= sum;
  return most + std::log(sum);
}

}  // namespace

RankingLoss::RankingLoss(const Hindsight& hindsight, Kind kind, double temperature,
                         const SolverOptions& options)
    : SolverObjective(hindsight, options, true),
      kind_(kind),
      temperature_(require_positive(temperature, "temperature")) {}

double RankingLoss::sum(const Request& request) const {
  if (!request.gradient.empty()) {
    sum_of({request.predictions, request.decisions}, [&](const Case& one, std::span<double>) {
      std::ranges::copy(one.predicted, one.costs.begin());
      solve(one);
      return 0;
    });
    memory().pool.commit();
  }
  return SolverObjective::sum(request);
}

// Each kind gives its derivatives in the solutions' predicted costs, and in the best decision's.
double RankingLoss::loss(const Case& one, std::span<double> gradient) const {
  const auto& pool = memory().pool.of(one.instance);
  if (pool.size() == 0) return 0;
  const ArrayXd predicted = costs_in(pool, one.predicted);
  const ArrayXd lead = problem().cost(one.instance, one.predicted, one.best) - predicted;
  const auto count = static_cast<double>(pool.size());
  ArrayXd slopes = ArrayXd::Zero(predicted.size());
  double value = 0;
  if (kind_ == Kind::contrastive) {
    value = lead.mean();
    slopes -= 1 / count;
  } else if (kind_ == Kind::contrastive_map) {
    Eigen::Index cheapest = 0;
    value = lead.maxCoeff(&cheapest);
    slopes[cheapest] = -1;
  } else if (kind_ == Kind::pairwise) {
    // Rounding must not make the best decision its own rival.
    const double tie = 1e-12 * predicted.abs().maxCoeff();
    slopes -= (lead > tie).cast<double>() / std::max(count - 1, 1.0);
    value = -(slopes * lead).sum();
  } else if (kind_ == Kind::pointwise) {
    const ArrayXd errors = predicted - costs_in(pool, one.truth).array();
    value = errors.square().mean();
    slopes = 2 * errors / count;
  } else {
    ArrayXd truth = costs_in(pool, one.truth) / -temperature_;
    ArrayXd own = predicted / -temperature_;
    soften(truth);
    value = soften(own) + (truth * predicted).sum() / temperature_;
    slopes = (truth - own) / temperature_;
  }
  add_mixture(pool, slopes, gradient);
  if (kind_ != Kind::pointwise && kind_ != Kind::listwise) {
    writable(gradient) -= slopes.sum() * vector_of(one.best.first(gradient.size()));
  }
  return value;
}

}  // namespace pllf
