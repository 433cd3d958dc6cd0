#include "pllf/centred_loss.hpp"

#include <cmath>

#include "losses/requested.hpp"

namespace pllf {

double CentredLoss::compute(const Request& request) const {
  constexpr double kOfTheSquare = kRemoved * (2 - kRemoved);
  const Requested requested(data(), request);
  double total = 0;
  for (size_t k = 0; k < requested.decisions.size(); ++k) {
    const size_t i = requested.decisions[k];
    const auto labels = data().part(data().labels, i);
    const auto predictions = requested.part(request.predictions, k);
    const size_t first = data().first_row(i);
    const auto weight_of = [&](size_t j) {
      return std::isnan(labels[j]) ? 0 : weight(data().grouped() ? first + j : first);
    };
    const auto error = [&](size_t j) {
      return std::isnan(labels[j]) ? 0 : predictions[j] - labels[j];
    };
    double weights = 0;
    double sum = 0;
    for (size_t j = 0; j < labels.size(); ++j) {
      weights += weight_of(j);
      sum += weight_of(j) * error(j);
    }
    const double shared = labels.size() > 1 && weights > 0 ? kOfTheSquare * sum / weights : 0;
    for (size_t j = 0, at = requested.starts[k]; j < labels.size(); ++j, ++at) {
      const double slope = weight_of(j) * (error(j) - shared);
      total += slope * error(j);
      if (!request.gradient.empty()) request.gradient[at] = slope;
      if (!request.curvature.empty()) request.curvature[at] = weight_of(j);
    }
  }
  return total / 2;
}

}  // namespace pllf
