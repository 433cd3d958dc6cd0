#include "validation/held_out.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "model/quantile.hpp"

namespace pllf {
namespace {

// A regret below this is 0. Otherwise one perfect model would seem to beat another by 100%.
double rounding_error(const Dataset& rows) {
  std::vector<double> sizes{0};
  for (size_t i = 0; i < rows.labels.size(); i += rows.labels.size() / 1000 + 1) {
    if (!std::isnan(rows.labels[i])) sizes.push_back(std::abs(rows.labels[i]));
  }
  return 1e-11 * quantile(sizes, 0.5) + 1e-20;
}

std::vector<double> squared_errors(const Dataset& data, const Matrix<double>& predictions) {
  std::vector<double> series(data.decisions());
  for (size_t i = 0; i < series.size(); ++i) {
    const auto labels = data.part(data.labels, i);
    for (size_t j = 0; j < labels.size(); ++j) {
      series[i] +=
          std::isnan(labels[j]) ? 0 : std::pow(data.part(predictions, i)[j] - labels[j], 2);
    }
  }
  return series;
}

}  // namespace

HeldOut::HeldOut(const Hindsight& whole, std::vector<size_t> decisions,
                 std::span<const size_t> outliers, bool by_regret)
    : decisions_(std::move(decisions)),
      data_(whole.data().select_labels(decisions_)),
      hindsight_(whole, data_, decisions_),
      by_regret_(by_regret),
      rounding_error_(rounding_error(data_)) {
  for (size_t k = 0; k < decisions_.size(); ++k) {
    const double weight =
        paid_weights_.emplace_back(!by_regret || data_.complete(k) ? data_.decision_weight(k) : 0);
    weights_.push_back(std::ranges::binary_search(outliers, decisions_[k]) ? 0 : weight);
  }
  constexpr size_t kEnoughLabels = 200'000;
  for (size_t k = 0; k < decisions_.size(); k += 1 + data_.labels.size() / kEnoughLabels) {
    if (weights_[k] > 0 && data_.complete(k)) sample_.push_back(k);
  }
}

void HeldOut::relative_errors(size_t decision, std::span<const float> predictions,
                              std::span<const double> centres, std::span<double> errors) const {
  const auto labels = data_.part(data_.labels, decision);
  const auto own = predictions.subspan(data_.first_row(decision) * data_.targets());
  for (size_t j = 0; j < labels.size(); ++j) {
    errors[j] = own[j] - (labels[j] - centres[data_.grouped() ? 0 : j]);
  }
  if (labels.size() == 1) return;
  const double shared =
      std::reduce(errors.begin(), errors.end()) / static_cast<double>(errors.size());
  for (double& error : errors) error -= shared;
}

std::vector<std::vector<double>> HeldOut::scores(std::span<const Matrix<double>> predictions) const
    try {
  std::vector<std::vector<double>> all;
  if (!by_regret_) {
    for (const auto& one : predictions) all.push_back(squared_errors(data_, one));
    return all;
  }
  all = hindsight_.regrets_of_each(predictions);
  for (auto& series : all) {
    std::ranges::replace_if(
        series, [&](double regret) { return std::abs(regret) < rounding_error_; }, 0);
  }
  return all;
} catch (const DecisionError& error) {
  fail(error.cause);  // Its number counts within these decisions, and would mislead.
}

std::vector<double> HeldOut::relative_squares(std::span<const float> predictions,
                                              std::span<const double> centres) const {
  std::vector<double> sums;
  std::vector<double> errors;
  for (const size_t i : sample_) {
    errors.resize(data_.row_count(i) * data_.targets());
    relative_errors(i, predictions, centres, errors);
    sums.push_back(weights_[i] *
                   std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0));
  }
  return sums;
}

double HeldOut::mean(std::span<const double> series) const {
  double sum = 0;
  double total = 0;
  for (size_t k = 0; k < series.size(); ++k) {
    sum += weights_[k] > 0 ? weights_[k] * series[k] : 0;
    total += weights_[k];
  }
  return total > 0 ? sum / total : 0;
}

}  // namespace pllf
