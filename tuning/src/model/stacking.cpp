#include "pllf/stacking.hpp"

#include <cmath>
#include <numeric>

#include "model/feature_cache.hpp"

namespace pllf {
namespace {

constexpr size_t kPerFamily = 4;
constexpr size_t kPerItem = 3;
constexpr size_t kMostIndicators = 48;
constexpr size_t kMostGrowth = 40;  // In cells, over the wide table's.

struct Mean {
  void add(double x) {
    sum += std::isnan(x) ? 0 : x;
    count += std::isnan(x) ? 0 : 1;
  }
  double value() const { return count > 0 ? sum / count : 0; }

  double sum = 0, count = 0;
};

Stacking::Family fit_family(const Matrix<float>& x, const std::vector<size_t>& features) {
  // A sample of the rows tells what is usual.
  const size_t stride = (x.rows() / 2000) | 1U;
  std::vector<double> values;
  for (size_t row = 0; row < x.rows(); row += stride) {
    for (const size_t j : features) values.push_back(x(row, j));
  }
  Stacking::Family family{features, SoftLog::fit_if_skewed(values)};
  for (size_t t = 0; t < features.size(); ++t) {
    Mean plain;
    Mean logs;
    for (size_t i = t; i < values.size(); i += features.size()) {
      plain.add(values[i]);
      logs.add(family.log ? (*family.log)(values[i]) : values[i]);
    }
    family.means.push_back(plain.value());
    family.mean_logs.push_back(logs.value());
  }
  return family;
}

// For each item: its value, that less its usual one, the decision's mean of those, and its distance
// from that mean.
void write_family(const Stacking::Family& family, std::span<const float> given, bool logs,
                  std::span<float> rows, size_t width, size_t first) {
  Mean mean;
  for (size_t t = 0; t < family.features.size(); ++t) {
    double value = given[family.features[t]];
    if (logs && family.log) value = (*family.log)(value);
    const double unusual = value - (logs ? family.mean_logs : family.means)[t];
    rows[t * width + first] = static_cast<float>(value);
    rows[t * width + first + 1] = static_cast<float>(unusual);
    mean.add(unusual);
  }
  const auto shared = static_cast<float>(mean.value());
  for (size_t i = first; i < rows.size(); i += width) {
    rows[i + 2] = shared;
    rows[i + 3] = rows[i + 1] - shared;
  }
}

// A wide objective as one of a long table, whose numbers are in the same order.
class StackedObjective final : public Objective {
 public:
  StackedObjective(const Objective& wide, const Dataset& rows) : Objective(rows), wide_(&wide) {}

  std::vector<double> smoothing(std::span<const double> predictions,
                                const AllReduce& reduce) const override {
    return wide_->smoothing(predictions, reduce);
  }
  size_t smoothing_size() const override { return wide_->smoothing_size(); }
  // The start has each item's own already.
  std::vector<double> constant(std::span<const double> /*start*/,
                               const AllReduce& /*reduce*/) const override {
    return {0};
  }
  bool sees_level() const override { return wide_->sees_level(); }
  bool calls_solver() const override { return wide_->calls_solver(); }

 private:
  double compute(const Request& request) const override { return wide_->evaluate(request); }

  const Objective* wide_;
};

Dataset labels_in_rows(const Dataset& wide) {
  Dataset rows{.labels = {wide.labels.size(), 1, {wide.labels.begin(), wide.labels.end()}}};
  for (size_t i = 0; i <= wide.rows(); ++i) rows.starts.push_back(i * wide.targets());
  for (const double weight : wide.weights) {
    rows.weights.insert(rows.weights.end(), wide.targets(), weight);
  }
  return rows;
}

}  // namespace

Stacking Stacking::fit(const Dataset& training, const Features& features) {
  const auto& families = training.roles.families;
  const size_t items = training.targets();
  const size_t shared = features.cols() - std::min(features.cols(), items * families.size());
  if (items < 2 || families.empty() || items * shared > kMostGrowth * (features.cols() + items)) {
    return {};
  }
  Stacking stacking{.label_means = training.means([&](size_t i) { return training.labels[i]; })};
  stacking.label_spreads = training.means(
      [&](size_t i) { return std::abs(training.labels[i] - stacking.label_means[i % items]); });
  for (const auto& family : families) {
    stacking.families.push_back(fit_family(features.values(), family));
  }
  return stacking;
}

size_t Stacking::width(size_t features) const {
  const size_t items = label_means.size();
  return features - families.size() * items + kPerFamily * families.size() + kPerItem +
         (items <= kMostIndicators ? items : 0);
}

Matrix<float> Stacking::apply(const Features& features, const Matrix<float>& shared, bool logs,
                              bool indicators) const {
  const size_t items = label_means.size();
  require(!families.empty() && items > 0 && label_spreads.size() == items,
          "the long view needs features that are named for each target, as lag_a is for sold_a");
  for (const Family& family : families) {
    require(family.features.size() == items && family.means.size() == items &&
                family.mean_logs.size() == items &&
                std::ranges::max(family.features) < features.cols(),
            "a family of features does not fit the model's items");
  }
  const size_t own = shared.cols() + kPerFamily * families.size();
  const bool flags = indicators && items <= kMostIndicators;
  Matrix<float> x(features.rows() * items, own + kPerItem + (flags ? items : 0));
  for (size_t i = 0; i < features.rows(); ++i) {
    for (size_t t = 0; t < items; ++t) {
      const auto row = x.row(i * items + t);
      std::ranges::copy(shared.row(i), row.begin());
      row[own] = static_cast<float>(label_means[t]);
      row[own + 1] = static_cast<float>(label_spreads[t]);
      row[own + 2] = static_cast<float>(t);
      if (flags) row[own + kPerItem + t] = 1;
    }
    for (size_t k = 0; k < families.size(); ++k) {
      write_family(families[k], features.values().row(i), logs, x.row(i * items, items), x.cols(),
                   shared.cols() + kPerFamily * k);
    }
  }
  return x;
}

Matrix<double> StackedModel::predict(const Features& features) const {
  const auto rows = model->predict(features);
  require(!levels.empty() && rows.cols() == 1 && rows.size() % levels.size() == 0,
          "the model's rows do not fit its items");
  Matrix<double> values(rows.size() / levels.size(), levels.size(), {rows.begin(), rows.end()});
  add_to_rows(values, levels);
  return values;
}

std::unique_ptr<Model> fit_stacked(const Learner& learner, const Features& features,
                                   const Objective& objective, FitOptions options) {
  const auto levels = objective.constant(options.start);
  Matrix<double> start(objective.data().rows(), levels.size());
  std::ranges::copy(options.start, start.begin());
  add_to_rows(start, levels);
  options.start = start;
  if (options.checkpoint) {
    options.checkpoint = [&levels, show = std::move(options.checkpoint)](const Model& model) {
      return show(StackedModel({std::shared_ptr<const Model>(), &model}, levels));
    };
  }
  const Dataset rows = labels_in_rows(objective.data());
  // The linear learner solves a plain squared error outright.
  auto model = dynamic_cast<const SquaredError*>(&objective) != nullptr
                   ? learner.fit(features, SquaredError(rows), options)
                   : learner.fit(features, StackedObjective(objective, rows), options);
  require(model != nullptr, "the ", learner.name(), " learner returned no model");
  return std::make_unique<StackedModel>(std::move(model), levels);
}

}  // namespace pllf
