#include "pllf/link.hpp"

#include <algorithm>
#include <cmath>

namespace pllf {

std::optional<SoftLog> SoftLog::fit(std::vector<double> values) {
  std::erase_if(values, [](double x) { return std::isnan(x); });
  if (values.empty()) return std::nullopt;
  const auto quantile = [&](double level) {
    const auto at = values.begin() + std::lround(level * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, at);
    return *at;
  };
  if (quantile(0.1) <= 0) return std::nullopt;
  // Low enough to keep the bulk on the log, and high enough that a stray 0 is no outlier.
  const double floor = std::max(quantile(0.01), quantile(0.1) / 2);
  return SoftLog{floor, std::max(floor, quantile(1))};
}

double SoftLog::stretch(double x) const { return std::clamp(x, floor, ceiling); }

double SoftLog::operator()(double x) const {
  const double inside = stretch(x);
  return std::log(inside / floor) + (x - inside) / inside;
}

double SoftLog::inverse(double z) const {
  if (z <= 0) return floor * (1 + z);
  const double x = floor * std::exp(z);
  return x <= ceiling ? x : ceiling * (1 + z - std::log(ceiling / floor));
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
  for (size_t t = 0; t < logs.size(); ++t) {
    const auto& log = logs[t];
    for (size_t i = t; log && i < values.size(); i += logs.size()) {
      values[i] = log->inverse(values[i]);
    }
  }
}

}  // namespace pllf
