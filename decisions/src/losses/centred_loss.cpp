#include "pllf/centred_loss.hpp"

#include <cmath>
#include <numeric>

#include "losses/requested.hpp"
#include "pllf/piecewise.hpp"

namespace pllf {

CentredLoss::CentredLoss(const Dataset& data, double centring, std::vector<Loss> losses)
    : Objective(data), centring_(centring) {
  require_centring(centring);
  if (losses.empty()) {
    items_ = std::make_unique<SquaredError>(data);
  } else {
    items_ = std::make_unique<PiecewiseLoss>(data, std::move(losses));
  }
}

void CentredLoss::each_decision(const Request& request, auto work) const {
  const size_t count = request.decisions.empty() ? data().decisions() : request.decisions.size();
  const bool by_row = data().grouped() && !weights().empty();
  for (size_t k = 0, place = 0; k < count; ++k) {
    const size_t i = request.decisions.empty() ? k : request.decisions[k];
    const auto labels = data().part(data().labels, i);
    const auto own = [&, first = data().first_row(i)](size_t j) {
      return std::isnan(labels[j]) ? 0 : by_row ? weights()[first + j] : 1;
    };
    double total = 0;
    for (size_t j = 0; j < labels.size(); ++j) total += own(j);
    if (labels.size() > 1 && total > 0) {
      work(labels, place, [&, unit = centring_ / total](size_t j) { return unit * own(j); });
    }
    place += labels.size();
  }
}

std::span<const double> CentredLoss::centred(const Request& request) const {
  thread_local std::vector<double> moved;
  moved.assign(request.predictions.begin(), request.predictions.end());
  each_decision(request, [](auto labels, size_t place, auto share) {
    const auto own = std::span(moved).subspan(place, labels.size());
    double shared = 0;
    for (size_t j = 0; j < own.size(); ++j) {
      shared += std::isnan(labels[j]) ? 0 : share(j) * (own[j] - labels[j]);
    }
    for (double& prediction : own) prediction -= shared;
  });
  return moved;
}

std::vector<double> CentredLoss::smoothing(std::span<const double> predictions,
                                           const AllReduce& reduce) const {
  const bool fits = predictions.size() == data().labels.size();  // Otherwise the items refuse them.
  return items_->smoothing(fits ? centred({predictions}) : predictions, reduce);
}

double CentredLoss::compute(const Request& request) const {
  Request inner = request;
  inner.predictions = centred(request);
  const double value = items_->evaluate(inner);
  if (request.gradient.empty()) return value;
  each_decision(request, [&](auto labels, size_t place, auto share) {
    const auto own = request.gradient.subspan(place, labels.size());
    const double total = std::reduce(own.begin(), own.end());
    for (size_t j = 0; j < own.size(); ++j) own[j] -= share(j) * total;
  });
  return value;
}

}  // namespace pllf
