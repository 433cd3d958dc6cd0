#include "pllf/features.hpp"

#include <cmath>

namespace pllf {

Features::Features(Matrix<float> values) : shared_(std::make_shared<Shared>()) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isinf(values[i])) continue;
    fail("feature ", i % values.cols(), " of row ", i / values.cols(),
         " is infinite; use NaN for a gap");
  }
  shared_->values = std::move(values);
}

Standardizer::Standardizer(const Features& features)
    : mean(features.cols()), factor(features.cols()) {
  const auto& x = features.values();
  std::vector<double> count(x.cols());
  for (size_t i = 0; i < x.rows(); ++i) {
    for (size_t j = 0; j < x.cols(); ++j) {
      if (std::isnan(x(i, j))) continue;
      // Welford's update, which gives a constant column a spread of exactly 0.
      const double step = x(i, j) - mean[j];
      mean[j] += step / ++count[j];
      factor[j] += step * (x(i, j) - mean[j]);
    }
  }
  for (size_t j = 0; j < x.cols(); ++j) {
    factor[j] = factor[j] > 0 ? std::sqrt(count[j] / factor[j]) : 0;
  }
}

}  // namespace pllf
