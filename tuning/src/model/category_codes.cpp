#include "pllf/category_codes.hpp"

#include <bit>
#include <cmath>

#include "pllf/objective.hpp"
#include "pllf/random.hpp"

namespace pllf {
namespace {

constexpr size_t kParts = 8;
constexpr size_t kMostMeans = 32;          // Further targets share these.
constexpr float kMostCategories = 0x1p24;  // A float holds no larger whole number.

struct Sums {
  void add(const Sums& other, double sign = 1) {
    weight += sign * other.weight;
    labels += sign * other.labels;
    squares += sign * other.squares;
  }
  double mean() const { return weight > 1e-9 ? labels / weight : 0; }

  double weight = 0, labels = 0, squares = 0;
};

// Empirical Bayes: the noise within the categories, over the spread between them, is how many rows
// the mean of all is worth.
std::vector<double> shrunk_means(std::span<const Sums> categories) {
  Sums all;
  for (const Sums& one : categories) all.add(one);
  double within = 0;
  double between = 0;
  double seen = 0;
  double squared_weights = 0;
  for (const Sums& one : categories) {
    if (one.weight <= 1e-9) continue;
    within += one.squares - one.labels * one.mean();
    between += one.weight * std::pow(one.mean() - all.mean(), 2);
    squared_weights += one.weight * one.weight;
    ++seen;
  }
  const double noise = all.weight > seen ? std::max(within, 0.0) / (all.weight - seen) : between;
  const double spread = std::max(between - (seen - 1) * noise, between / 100) /
                        (all.weight - squared_weights / all.weight);
  const double worth = spread > 0 ? std::max(noise / spread, 1e-6) : 1;
  std::vector<double> means;
  for (const Sums& one : categories) {
    means.push_back((one.labels + worth * all.mean()) / (one.weight + worth));
  }
  means.push_back(all.mean());
  return means;
}

size_t category_of(float value, size_t count) {
  return value >= 0 && value < static_cast<float>(count) ? static_cast<size_t>(value) : count;
}

size_t count_categories(const Matrix<float>& x, size_t feature) {
  size_t count = 0;
  for (size_t row = 0; row < x.rows(); ++row) {
    const float value = x(row, feature);
    if (std::isnan(value)) continue;
    require(value >= 0 && value < kMostCategories && value == std::floor(value), "feature ",
            feature, " of row ", row, " is ", value, ", which is not the number of a category");
    count = std::max(count, static_cast<size_t>(value) + 1);
  }
  return count;
}

// Per row, a random part that it shares with the rest of its decision and date.
std::vector<size_t> parts_of(const Dataset& data) {
  std::vector<size_t> parts;
  for (size_t i = 0; i < data.decisions(); ++i) {
    const auto key = data.dates.empty() ? i : std::bit_cast<std::uint64_t>(data.dates[i]);
    parts.insert(parts.end(), data.row_count(i), Random(key).below(kParts));
  }
  return parts;
}

// Fills in one of a column's means, and writes the training rows' own as a column of `x`.
void fit_mean(const Dataset& data, std::span<const size_t> parts, size_t mean,
              CategoryCodes::Column& column, Matrix<float>& x, size_t place) {
  const size_t count = column.codes.rows() - 1;
  const auto category = [&](size_t row) {
    return category_of(data.features.values()(row, column.feature), count);
  };
  const SquaredError plain(data);
  const auto centres = plain.constant();
  Matrix<Sums> sums(kParts + 1, count);  // Of each part, and then of all.
  for (size_t row = 0; row < data.rows(); ++row) {
    for (size_t t = mean; t < data.targets() && category(row) < count; t += kMostMeans) {
      const double y = data.labels(row, t) - centres[t];
      const double w = plain.weight(row);
      if (std::isnan(y)) continue;
      for (const size_t part : {parts[row], kParts}) {
        sums(part, category(row)).add({w, w * y, w * y * y});
      }
    }
  }
  std::vector<std::vector<double>> means;
  for (size_t part = 0; part <= kParts; ++part) {
    std::vector others(sums.row(kParts).begin(), sums.row(kParts).end());
    for (size_t k = 0; k < count && part < kParts; ++k) others[k].add(sums(part, k), -1);
    means.push_back(shrunk_means(others));
  }
  for (size_t k = 0; k <= count; ++k) {
    column.codes(k, mean) = static_cast<float>(centres[mean] + means[kParts][k]);
  }
  for (size_t row = 0; row < data.rows(); ++row) {
    x(row, place) = static_cast<float>(centres[mean] + means[parts[row]][category(row)]);
  }
}

Matrix<float> look_up(const CategoryCodes& codes, const Matrix<float>& given) {
  size_t width = given.cols();
  for (const auto& column : codes.columns) {
    require(column.feature < given.cols() && !column.codes.empty(), "the model has no feature ",
            column.feature, " to take categories from");
    width += column.codes.cols() - 1;
  }
  Matrix<float> x(given.rows(), width);
  for (size_t row = 0; row < x.rows(); ++row) {
    auto next = std::ranges::copy(given.row(row), x.row(row).begin()).out;
    for (const auto& [feature, table] : codes.columns) {
      const auto own = table.row(category_of(given(row, feature), table.rows() - 1));
      x(row, feature) = own[0];
      next = std::ranges::copy(own.subspan(1), next).out;
    }
  }
  return x;
}

}  // namespace

CategoryCodes CategoryCodes::fit(const Dataset& training, Features& coded) {
  coded = training.features;
  if (training.roles.categories.empty()) return {};
  const auto& given = training.features.values();
  const size_t means = std::min(training.targets(), kMostMeans);
  CategoryCodes result;
  for (const size_t feature : training.roles.categories) {
    const size_t count = count_categories(given, feature);
    Matrix<float> codes(count + 1, means + 1);
    std::vector<double> rows(count + 1);
    for (size_t row = 0; row < given.rows(); ++row) ++rows[category_of(given(row, feature), count)];
    for (size_t k = 0; k < count; ++k) codes(k, means) = static_cast<float>(std::log1p(rows[k]));
    result.columns.push_back({feature, std::move(codes)});
  }
  Matrix<float> x = look_up(result, given);
  const auto parts = parts_of(training);
  for (size_t next = given.cols(); Column& column : result.columns) {
    for (size_t mean = 0; mean < means; ++mean) {
      fit_mean(training, parts, mean, column, x, mean == 0 ? column.feature : next + mean - 1);
    }
    next += means;
  }
  coded = std::move(x);
  return result;
}

Features CategoryCodes::apply(const Features& features) const {
  return columns.empty() ? features : Features(look_up(*this, features.values()));
}

}  // namespace pllf
