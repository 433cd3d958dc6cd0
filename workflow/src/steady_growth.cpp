#include "steady_growth.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>

#include "pllf/line_fit.hpp"
#include "pllf/random.hpp"
#include "pllf/ridge.hpp"

namespace pllf {
namespace {

// Nearby rows share their luck, so the evidence is the means of a few long periods.
constexpr size_t kPeriods = 8;
constexpr double kFalseAlarms = 0.05;
constexpr size_t kSampleCells = 2'000'000;
constexpr size_t kFewestRows = 500;
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

class PeriodMeans {
 public:
  /// `trend` runs from -1 to 0.
  void add(double trend, double time, double label) {
    Period& period = periods_[std::min(kPeriods - 1, static_cast<size_t>((trend + 1) * kPeriods))];
    ++period.count;
    period.time += (time - period.time) / period.count;
    period.label += (label - period.label) / period.count;
  }

  /// A bound on the chance that unrelated normal means would lie so near a line.
  double chance() const {
    LineFit line;
    for (const auto& [count, time, label] : periods_) {
      if (count > 0) line.add(time, label);
    }
    if (line.count < 3) return 1;
    return std::pow(std::max(0.0, line.unexplained()), (line.count - 2) / 2);
  }

 private:
  struct Period {
    double count = 0, time = 0, label = 0;
  };
  std::array<Period, kPeriods> periods_;
};

// Some training rows, with the labels' ranks so that no single label can sway them.
class Sample {
 public:
  Sample(const Dataset& data, size_t trend) : targets_(data.targets()) {
    const auto& x = data.features.values();
    const size_t wanted = std::max(kFewestRows, kSampleCells / (x.cols() + targets_));
    const double share = static_cast<double>(wanted) / static_cast<double>(data.rows());
    Random random(0);
    for (size_t i = 0; i < data.decisions(); ++i) {
      for (size_t k = 0, row = data.first_row(i); k < data.row_count(i); ++k, ++row) {
        if (random.uniform() >= share || data.weight(row) == 0 || std::isnan(x(row, trend))) {
          continue;
        }
        rows_.push_back(row);
        first_items_.push_back(data.item(i, k));
      }
    }
    values_ = Matrix<double>(rows_.size(), targets_ + 1);
    for (size_t i = 0; i < rows_.size(); ++i) values_(i, targets_) = x(rows_[i], trend);
    for (size_t t = 0; t < targets_; ++t) rank(data.labels, t);
  }

  /// By itself, or else once the features other than `trends` have explained what they can: a
  /// season can hide growth.
  bool grows(const Features& features, std::span<const size_t> trends) const {
    if (rows_.size() < kPeriods) return false;
    return lies_on_a_line(values_) || lies_on_a_line(unexplained(features, trends));
  }

 private:
  void rank(const Matrix<double>& labels, size_t t) {
    std::vector<double> sorted;
    for (const size_t row : rows_) {
      if (!std::isnan(labels(row, t))) sorted.push_back(labels(row, t));
    }
    std::ranges::sort(sorted);
    for (size_t i = 0; i < rows_.size(); ++i) {
      const double label = labels(rows_[i], t);
      const auto ties = std::ranges::equal_range(sorted, label);
      const auto twice = static_cast<double>(2 * (ties.begin() - sorted.begin()) + ties.size());
      values_(i, t) = std::isnan(label) ? kNaN : twice / static_cast<double>(2 * sorted.size());
    }
  }

  Matrix<double> unexplained(const Features& features, std::span<const size_t> trends) const {
    Matrix<float> others(rows_.size(), features.cols());
    for (size_t i = 0; i < rows_.size(); ++i) {
      std::ranges::copy(features.values().row(rows_[i]), others.row(i).begin());
      for (const size_t j : trends) others(i, j) = 0;
    }
    Dataset rest{.features = std::move(others), .labels = values_};
    std::ranges::replace_if(rest.labels, [](double rank) { return std::isnan(rank); }, 0.5);
    auto residuals =
        ridge_pilots().at(0.01)->fit(rest.features, SquaredError(rest))->predict(rest.features);
    std::ranges::transform(values_, residuals, residuals.begin(), std::minus());
    return residuals;
  }

  // All the items together, or any one of them.
  bool lies_on_a_line(const Matrix<double>& values) const {
    PeriodMeans together;
    std::map<size_t, PeriodMeans> by_item;
    for (size_t i = 0; i < rows_.size(); ++i) {
      for (size_t t = 0; t < targets_; ++t) {
        if (std::isnan(values(i, t))) continue;
        for (PeriodMeans* means : {&together, &by_item[first_items_[i] + t]}) {
          means->add(values_(i, targets_), values(i, targets_), values(i, t));
        }
      }
    }
    const auto items = static_cast<double>(by_item.size());
    return together.chance() < kFalseAlarms ||
           std::ranges::any_of(
               by_item, [&](auto& item) { return items * item.second.chance() < kFalseAlarms; });
  }

  size_t targets_;
  std::vector<size_t> rows_, first_items_;
  Matrix<double> values_;  // The ranks from 0 to 1, and then the trend.
};

}  // namespace

void extend_steady_trends(Schema& schema, const Dataset& training) {
  std::vector<FeatureCoding*> times;
  std::vector<size_t> trends;
  size_t width = 0;
  for (FeatureCoding& coding : schema.features) {
    width += coding.feature_names().size();
    if (!coding.has_trend()) continue;
    times.push_back(&coding);
    trends.push_back(width - 1);
  }
  for (size_t k = 0; k < times.size(); ++k) {
    // No history vouches for more than its own length.
    if (Sample(training, trends[k]).grows(training.features, trends)) times[k]->trend_limit = 1;
  }
}

}  // namespace pllf
