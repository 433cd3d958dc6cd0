#include "design.hpp"

#include <Eigen/Eigenvalues>
#include <cmath>
#include <utility>

namespace pllf::linear {

Design::Design(const Features& features) : standardizer(features) {
  const size_t rows = features.rows();
  const size_t cols = features.cols();
  // Standardised features, [features, some rows], made a part at a time to bound the memory.
  const auto for_each_part = [&](auto use) {
    constexpr size_t kPart = 256;
    Matrix<double> part(cols, kPart);
    for (size_t first = 0; first < rows; first += kPart) {
      const size_t count = std::min(kPart, rows - first);
      for (size_t i = 0; i < count; ++i) {
        for (size_t j = 0; j < cols; ++j) {
          part(j, i) = standardizer(features.values()(first + i, j), j);
        }
      }
      use(block(std::as_const(part)).columns(0, count), first);
    }
  };

  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(Eigen::Index(cols), Eigen::Index(cols));
  for_each_part([&](auto part, size_t) { dense::add_dots(part, part, block_of(gram)); });
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> eigen;
  if (cols > 0) eigen.compute(gram / static_cast<double>(rows));

  // A direction with no more variance than the floats' rounding is an exact collinearity.
  std::vector<double> directions;
  std::vector<double> norms{0};
  for (auto k = Eigen::Index(cols); k-- > 0;) {
    const double variance = eigen.eigenvalues()[k];
    double rounding = 1e-13 * eigen.eigenvalues().maxCoeff();
    for (size_t j = 0; j < cols; ++j) {
      const double level = 1 + std::abs(standardizer.mean[j]) * standardizer.factor[j];
      rounding += std::pow(6e-8 * level * eigen.eigenvectors()(Eigen::Index(j), k), 2);
    }
    if (variance <= std::min(rounding, 1e-6)) continue;
    for (const double entry : eigen.eigenvectors().col(k)) {
      directions.push_back(entry / std::sqrt(variance));
    }
    norms.push_back(1 / variance);
  }
  rotation = {norms.size() - 1, cols, std::move(directions)};
  roughness = decltype(roughness)::Map(norms.data(), Eigen::Index(norms.size()));

  basis = {norms.size(), rows};
  std::ranges::fill(basis.row(0), 1);
  for_each_part([&](auto part, size_t first) {
    dense::multiply(block(std::as_const(rotation)), part,
                    {basis.data() + rows + first, rotation.rows(), part.cols, rows});
  });
}

LinearModel Design::model(const Weights& weights, const Baseline& baseline) const {
  LinearModel model;
  model.fills = standardizer.mean;
  model.intercepts = baseline.constant;
  model.coefficients = {baseline.unit.size(), rotation.cols()};
  dense::multiply(block_of(weights).columns(1, rotation.rows()), block(rotation),
                  block(model.coefficients));
  for (size_t t = 0; t < baseline.unit.size(); ++t) {
    model.intercepts[t] += baseline.unit[t] * weights(Eigen::Index(t), 0);
    for (size_t j = 0; j < rotation.cols(); ++j) {
      model.coefficients(t, j) *= baseline.unit[t] * standardizer.factor[j];
      model.intercepts[t] -= model.coefficients(t, j) * standardizer.mean[j];
    }
  }
  return model;
}

}  // namespace pllf::linear
