#include "pllf/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace pllf {
namespace {

template <class T>
std::vector<T> pick(const std::vector<T>& values, std::span<const size_t> rows) {
  if (values.empty()) return {};
  std::vector<T> picked(rows.size());
  std::ranges::transform(rows, picked.begin(), [&](size_t row) { return values[row]; });
  return picked;
}

void check_factors(std::span<const double> values, size_t rows, size_t cols, const char* what,
                   bool may_be_zero) {
  if (values.empty()) return;
  require(values.size() == rows * cols, "there are ", values.size(), " ", what, "s, but ",
          rows * cols, " are needed");
  for (size_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values[i]) && (may_be_zero ? values[i] >= 0 : values[i] > 0)) continue;
    fail("the ", what, " of row ", i / cols, " is ", values[i], "; it must be finite and ",
         may_be_zero ? "0 or more" : "positive");
  }
}

}  // namespace

std::vector<size_t> index_range(size_t first, size_t last) {
  std::vector<size_t> indices(last - first);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

bool Dataset::complete(size_t decision) const {
  return std::ranges::none_of(part(labels, decision), [](double y) { return std::isnan(y); });
}

bool Dataset::labelled(size_t decision) const {
  return decision_weight(decision) > 0 &&
         !std::ranges::all_of(part(labels, decision), [](double y) { return std::isnan(y); });
}

double Dataset::decision_weight(size_t decision) const {
  if (weights.empty()) return 1;
  const auto own = std::span(weights).subspan(first_row(decision), row_count(decision));
  return std::accumulate(own.begin(), own.end(), 0.0) / static_cast<double>(own.size());
}

std::vector<double> Dataset::decision_weights() const {
  std::vector<double> each(decisions());
  for (size_t i = 0; i < each.size(); ++i) each[i] = decision_weight(i);
  return each;
}

std::vector<size_t> Dataset::rows_of(std::span<const size_t> chosen) const {
  std::vector<size_t> result;
  result.reserve(chosen.size());
  for (const size_t decision : chosen) {
    require(decision < decisions(), "there is no decision ", decision, " among ", decisions());
    for (size_t row = first_row(decision); row < first_row(decision + 1); ++row) {
      result.push_back(row);
    }
  }
  return result;
}

Dataset Dataset::select_labels(std::span<const size_t> chosen) const {
  const auto picked = rows_of(chosen);
  Dataset result{.labels = labels.select(picked),
                 .known = known.select(picked),
                 .weights = pick(weights, picked),
                 .scales = pick(scales, picked),
                 .under = under.select(picked),
                 .over = over.select(picked),
                 .items = pick(items, picked),
                 .dates = pick(dates, chosen)};
  if (grouped()) {
    result.starts = {0};
    for (const size_t i : chosen) result.starts.push_back(result.starts.back() + row_count(i));
  }
  return result;
}

Dataset Dataset::select(std::span<const size_t> chosen) const {
  Dataset result = select_labels(chosen);
  result.features = features.values().select(rows_of(chosen));
  result.roles = roles;
  return result;
}

void Dataset::validate() const {
  require(features.rows() == 0 || labels.rows() == 0 || features.rows() == labels.rows(),
          "there are ", features.rows(), " rows of features but ", labels.rows(), " of labels");
  require(known.rows() == 0 || known.rows() == rows(), "there are ", known.rows(),
          " rows of known data for ", rows(), " rows");
  for (size_t i = 0; i < labels.size(); ++i) {
    if (!std::isinf(labels[i])) continue;
    fail("label ", i % targets(), " of row ", i / targets(), " is infinite; use NaN if missing");
  }
  if (grouped()) {
    require(targets() <= 1, "a long table has one label column, not ", targets());
    require(starts.front() == 0 && starts.back() == rows() &&
                std::ranges::adjacent_find(starts, std::greater_equal()) == starts.end(),
            "the decisions' starts must rise from 0 to the number of rows, ", rows());
  }
  require(items.empty() || (grouped() && items.size() == rows()),
          "the items' numbers are for a long table, with one for each row");
  require(dates.empty() || (dates.size() == decisions() &&
                            std::ranges::none_of(dates, [](double d) { return std::isnan(d); })),
          "there must be one date for each decision, and none may be NaN");
  const auto exist = [&](const std::vector<size_t>& places) {
    return std::ranges::all_of(places, [&](size_t j) { return j < features.cols(); });
  };
  const auto whole = [&](auto& family) { return family.size() == targets() && exist(family); };
  require(
      labels.empty() || (exist(roles.categories) && std::ranges::all_of(roles.families, whole)),
      "the features' roles must be of features that exist, and a family needs one for each target");
  check_factors(weights, rows(), 1, "weight", true);
  check_factors(scales, rows(), 1, "scale", false);
  check_factors(under, rows(), targets(), "under cost", true);
  check_factors(over, rows(), targets(), "over cost", true);
}

}  // namespace pllf
