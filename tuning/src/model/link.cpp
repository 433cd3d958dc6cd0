#include "pllf/link.hpp"

#include <algorithm>
#include <cmath>

#include "pllf/dense.hpp"

namespace pllf {

std::optional<SoftLog> SoftLog::fit(std::vector<double> values) {
  std::erase_if(values, [](double x) { return std::isnan(x); });
  if (values.empty()) return std::nullopt;
  const double largest = *std::ranges::max_element(values);
  const auto place = [&](double level) {
    return values.begin() + std::lround(level * static_cast<double>(values.size() - 1));
  };
  std::nth_element(values.begin(), place(0.1), values.end());
  const double tenth = *place(0.1);
  if (tenth <= 0) return std::nullopt;
  std::nth_element(values.begin(), place(0.01), place(0.1));
  // Low enough to keep the bulk on the log, and high enough that a stray 0 is no outlier.
  return SoftLog{std::max(*place(0.01), tenth / 2), largest};
}

std::optional<SoftLog> SoftLog::fit_if_skewed(const std::vector<double>& values) {
  double sum = 0;
  double count = 0;
  for (const double x : values) {
    sum += std::isnan(x) ? 0 : x;
    count += std::isnan(x) ? 0 : 1;
  }
  const double mean = sum / count;
  double cubes = 0;
  for (const double x : values) cubes += std::isnan(x) ? 0 : (x - mean) * (x - mean) * (x - mean);
  return cubes > 0 ? fit(values) : std::nullopt;
}

double SoftLog::operator()(double x) const {
  const double inside = stretch(x);
  return std::log(inside / floor) + (x - inside) / inside;
}

Link Link::logs_of(const Matrix<double>& labels) {
  Link link;
  std::vector<double> column(labels.rows());
  for (size_t t = 0; t < labels.cols(); ++t) {
    for (size_t i = 0; i < labels.rows(); ++i) column[i] = labels(i, t);
    link.logs.push_back(SoftLog::fit(column));
  }
  return link;
}

bool Link::identity() const {
  return std::ranges::none_of(logs, [](const auto& log) { return log.has_value(); });
}

void Link::apply(std::span<double> values) const {
  for (size_t t = 0; t < logs.size(); ++t) {
    const auto& log = logs[t];
    for (size_t i = t; log && i < values.size(); i += logs.size()) values[i] = (*log)(values[i]);
  }
}

void Link::invert(std::span<double> values) const {
  if (identity()) return;
  const size_t width = logs.size();
  std::vector<double> tops(width);
  for (size_t t = 0; t < width; ++t) {
    tops[t] = logs[t] ? std::log(logs[t]->ceiling / logs[t]->floor) : 0;
  }
  // With z clamped to the log's range as y, the inverse is floor exp(y) (1 + z - y).
  std::vector<double> powers;
  const size_t most = width * (1 + 1024 / width);
  for (; !values.empty(); values = values.subspan(powers.size())) {
    powers.resize(std::min(most, values.size()));
    for (size_t t = 0; t < width; ++t) {
      if (!logs[t]) continue;
      for (size_t i = t; i < powers.size(); i += width) {
        powers[i] = std::min(std::max(values[i], 0.0), tops[t]);
        values[i] = logs[t]->floor * (1 + values[i] - powers[i]);
      }
    }
    dense::exponentiate(powers);
    for (size_t i = 0; i < powers.size(); ++i) values[i] *= powers[i];
    std::ranges::fill(powers, 0);
  }
}

}  // namespace pllf
