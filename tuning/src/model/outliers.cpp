#include "model/outliers.hpp"

#include <cmath>
#include <map>

#include "model/quantile.hpp"

namespace pllf {
namespace {

constexpr size_t kMostOutliers = 3;
// An outlier is this many times as far out as the next label. Beside a disaster, which is many
// times as far out as nine labels in ten, it takes more, since disasters differ in size.
constexpr double kFarBeyond = 3, kDisaster = 20, kFarBeyondADisaster = 50;
constexpr size_t kFewestLabels = 5;

// The largest size, and the largest in any other decision.
struct Extremes {
  void add(double size, size_t own) {
    if (own != decision) second = std::max(second, std::min(size, first));
    if (size <= first) return;
    first = size;
    decision = own;
  }

  double first = 0, second = 0;
  size_t decision = 0;
};

// The labels less their items' medians. A long table's items with few labels count as one.
class Deviations {
 public:
  explicit Deviations(const Dataset& data) : data_(data) {
    std::vector<std::vector<double>> labels;
    for (size_t i = 0; i < data.decisions(); ++i) {
      each_label(i, [&](size_t item, double label) {
        if (item >= labels.size()) labels.resize(item + 1);
        labels[item].push_back(label);
      });
    }
    const size_t rare = labels.size();
    kinds_ = index_range(0, rare);
    labels.emplace_back();
    for (size_t item = 0; item < rare && data.grouped(); ++item) {
      if (labels[item].size() >= kFewestLabels) continue;
      labels[rare].insert(labels[rare].end(), labels[item].begin(), labels[item].end());
      kinds_[item] = rare;
    }
    for (auto& own : labels) {
      medians_.push_back(quantile(own, 0.5));
      for (double& label : own) label = std::abs(label - medians_.back());
      usual_.push_back(quantile(own, 0.9));
    }
  }

  // What all of a decision's items have in common can hide a label that stands out among them, so
  // `centred` takes that away first.
  std::vector<size_t> outliers(bool centred) const {
    std::vector<Extremes> of_kind(medians_.size());
    Extremes of_all;
    for (size_t i = 0; i < data_.decisions(); ++i) {
      double common = 0;
      double count = 0;
      if (centred) {
        each_label(i, [&](size_t item, double label) {
          common += (label - medians_[kinds_[item]] - common) / ++count;
        });
      }
      each_label(i, [&](size_t item, double label) {
        const double size = std::abs(label - medians_[kinds_[item]] - common);
        of_kind[kinds_[item]].add(size, i);
        of_all.add(size, i);
      });
    }
    // Each item is measured against itself. One that hardly ever varies has no scale of its own.
    std::map<size_t, double> beyond;  // By decision, as a multiple of what makes an outlier.
    for (size_t k = 0; k < of_kind.size(); ++k) {
      const Extremes& own = of_kind[k];
      const double next = own.second > 1e-9 * of_all.second ? own.second : of_all.second;
      if (next == 0) continue;
      const double times =
          own.first / next / (next > kDisaster * usual_[k] ? kFarBeyondADisaster : kFarBeyond);
      beyond[own.decision] = std::max(beyond[own.decision], times);
    }
    // What befalls many items, once each, recurs too.
    std::vector<std::pair<size_t, double>> ranked(beyond.begin(), beyond.end());
    std::ranges::stable_sort(ranked, std::greater(), &std::pair<size_t, double>::second);
    const double common = ranked.size() > kMostOutliers ? ranked[kMostOutliers].second : 0;
    std::vector<size_t> found;
    for (const auto& [decision, times] : ranked) {
      if (times > std::max(1.0, kFarBeyond * common)) found.push_back(decision);
    }
    return found;
  }

 private:
  void each_label(size_t decision, auto visit) const {
    if (data_.decision_weight(decision) == 0) return;
    const auto labels = data_.part(data_.labels, decision);
    for (size_t k = 0; k < labels.size(); ++k) {
      if (!std::isnan(labels[k])) visit(data_.item(decision, k), labels[k]);
    }
  }

  const Dataset& data_;
  std::vector<size_t> kinds_;            // Per item, its place among the medians.
  std::vector<double> medians_, usual_;  // The latter is how far out one label in ten is.
};

}  // namespace

std::vector<size_t> outlying_decisions(const Dataset& data) {
  if (data.decisions() < kFewestDecisions) return {};
  const Deviations deviations(data);
  auto found = deviations.outliers(false);
  if (found.empty() && data.labels.size() > data.decisions()) found = deviations.outliers(true);
  std::ranges::sort(found);
  return found;
}

std::vector<size_t> without(std::vector<size_t> decisions, std::span<const size_t> left_out) {
  std::erase_if(decisions, [&](size_t i) { return std::ranges::count(left_out, i) > 0; });
  return decisions;
}

}  // namespace pllf
