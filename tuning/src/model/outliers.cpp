#include "model/outliers.hpp"

#include <cmath>
#include <optional>

namespace pllf {
namespace {

constexpr size_t kMostOutliers = 3;
// Short of this many times the next largest, one label moves a mean by less than its noise.
constexpr double kFarBeyond = 5;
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
      const auto middle = own.begin() + std::ssize(own) / 2;
      std::ranges::nth_element(own, middle);
      medians_.push_back(own.empty() ? 0 : *middle);
    }
  }

  // What all of a decision's items have in common can hide a label that stands out among them, so
  // `centred` takes that away first.
  std::optional<size_t> outlier(bool centred, std::span<const size_t> left_out) const {
    std::vector<Extremes> of_kind(medians_.size());
    Extremes of_all;
    for (size_t i = 0; i < data_.decisions(); ++i) {
      if (std::ranges::count(left_out, i) > 0) continue;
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
    // Each item is measured against itself, and then against the others, so that what befalls
    // several items once each also recurs. An item that hardly ever varies has no scale of its own.
    Extremes ratios;
    for (const Extremes& own : of_kind) {
      const double scale = own.second > 1e-9 * of_all.second ? own.second : of_all.second;
      if (scale > 0) ratios.add(own.first / scale, own.decision);
    }
    if (ratios.first > kFarBeyond * std::max(ratios.second, 1.0)) return ratios.decision;
    if (of_all.second > 0 && of_all.first > kFarBeyond * of_all.second) return of_all.decision;
    return std::nullopt;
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
  std::vector<size_t> kinds_;  // Per item, its place among the medians.
  std::vector<double> medians_;
};

}  // namespace

std::vector<size_t> outlying_decisions(const Dataset& data) {
  std::vector<size_t> found;
  if (data.decisions() < kFewestDecisions) return found;
  const Deviations deviations(data);
  while (found.size() < kMostOutliers) {
    auto next = deviations.outlier(false, found);
    if (!next && data.labels.size() > data.decisions()) next = deviations.outlier(true, found);
    if (!next) break;
    found.push_back(*next);
  }
  std::ranges::sort(found);
  return found;
}

std::vector<size_t> without(std::vector<size_t> decisions, std::span<const size_t> left_out) {
  std::erase_if(decisions, [&](size_t i) { return std::ranges::count(left_out, i) > 0; });
  return decisions;
}

}  // namespace pllf
