#include "design.hpp"

#include <Eigen/Eigenvalues>
#include <cmath>
#include <utility>

namespace pllf::linear {

namespace {

// Standardised features, [features, some rows], made a part at a time to bound the memory.
void for_each_part(const Features& features, const Standardizer& standardizer, auto use) {
  constexpr size_t kPart = 240;
  dense::Panel<double> storage;
  for (size_t first = 0; first < features.rows(); first += kPart) {
    const auto part = storage.resize(features.cols(), std::min(kPart, features.rows() - first));
    standardizer.write(features, first, {}, part);
    use(part, first);
  }
}

}  // namespace

Design::Design(const Features& features) : standardizer(features.derived<Standardizer>()) {
  const size_t rows = features.rows();
  const size_t cols = features.cols();
  // Only the triangle that the eigensolver reads, a band at a time.
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(Eigen::Index(cols), Eigen::Index(cols));
  for_each_part(features, standardizer, [&](dense::Block<double> part, size_t) {
    constexpr size_t kBand = 12;
    for (size_t j = 0; j < cols; j += kBand) {
      const size_t band = std::min(kBand, cols - j);
      dense::add_dots(part.part(j, band), part.part(j, cols - j),
                      block_of(gram).part(j, band).columns(j, cols - j));
    }
  });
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
}

Weights Design::least_squares(const Features& features, const Objective& objective,
                              const StartingPoint& origin, double clip) const {
  const auto& labels = objective.data().labels;
  Weights weights = Weights::Zero(Eigen::Index(labels.cols()), roughness.size());
  Matrix<double> moments(labels.cols(), features.cols());
  dense::Panel<double> storage;
  for_each_part(features, standardizer, [&](dense::Block<double> part, size_t first) {
    const auto residuals = storage.resize(labels.cols(), part.cols);
    for (size_t t = 0; t < labels.cols(); ++t) {
      for (size_t i = 0, row = first; i < part.cols; ++i, ++row) {
        const double r = (labels(row, t) - origin.predictions(row, t)) / origin.unit[t];
        const bool counts = !std::isnan(r) && objective.weight(row) > 0;
        weights(Eigen::Index(t), 0) += residuals.row(t)[i] =
            counts ? std::clamp(r, -clip, clip) : 0;
      }
    }
    dense::add_dots(residuals, part, block(moments));
  });
  dense::add_dots(block(moments), block(rotation), block_of(weights).columns(1, rotation.rows()));
  return weights / static_cast<double>(labels.rows());
}

// Generalised cross-validation takes the rows to be independent. Those of one decision or one week
// are not, so each degree of freedom counts as many times as the moments of long runs of rows vary
// more than chance would have them.
double Design::best_penalty(const Features& features, const Objective& objective,
                            std::span<const double> penalties) const {
  const auto& labels = objective.data().labels;
  const auto rows = static_cast<double>(labels.rows());
  const auto centre = objective.Objective::constant();
  const auto targets = Eigen::Index(labels.cols());
  // Calls `use` with the labels less a model's predictions, and the features, a part at a time.
  const auto with_residuals = [&](const Matrix<double>& coefficients, auto use) {
    dense::Panel<double> storage;
    for_each_part(features, standardizer, [&](dense::Block<double> part, size_t first) {
      const auto residuals = storage.resize(labels.cols(), part.cols);
      dense::multiply(block(coefficients), part, residuals);
      double squares = 0;
      for (size_t t = 0; t < labels.cols(); ++t) {
        for (size_t i = 0, row = first; i < part.cols; ++i, ++row) {
          double& r = residuals.row(t)[i];
          r = labels(row, t) - centre[t] - r;
          r = std::isnan(r) || objective.weight(row) == 0 ? 0 : r;
          squares += r * r;
        }
      }
      use(residuals, part, first, squares);
    });
  };
  const auto rotated = [&](Matrix<double>& moments) {
    Weights weights = Weights::Zero(targets, roughness.size());
    dense::add_dots(block(moments), block(rotation), block_of(weights).columns(1, rotation.rows()));
    std::ranges::fill(moments, 0);
    return Weights(weights / rows);
  };
  Matrix<double> coefficients(labels.cols(), features.cols());
  Matrix<double> moments = coefficients;
  double total = 0;
  with_residuals(coefficients, [&](auto residuals, auto part, size_t, double squares) {
    dense::add_dots(residuals, part, block(moments));
    total += squares / rows;
  });
  const Weights best = rotated(moments);
  const auto least_risk = [&](double repeats) {
    return std::ranges::min(penalties, {}, [&](double penalty) {
      const auto kept = (1 / (1 + penalty * roughness)).eval();
      const double error = total - (best.square().rowwise() * (kept * (2 - kept))).sum();
      const double freedom = std::min(repeats * (kept.sum() - 1) / rows, 0.999);
      return std::max(error, 1e-12 * total) / std::pow(1 - freedom, 2);
    });
  };

  constexpr size_t kRuns = 16;
  const Weights fitted = shrunk(best, least_risk(1));
  dense::multiply(block_of(fitted).columns(1, rotation.rows()), block(rotation),
                  block(coefficients));
  double varied = 0;
  double by_chance = 0;
  with_residuals(coefficients, [&](auto residuals, auto part, size_t first, double squares) {
    by_chance += squares * static_cast<double>(rotation.rows()) / (rows * rows);
    for (size_t done = 0; done < part.cols;) {
      const size_t run = (first + done) * kRuns / labels.rows();
      const size_t end = ((run + 1) * labels.rows() + kRuns - 1) / kRuns - first;
      const size_t count = std::min(end, part.cols) - done;
      dense::add_dots(residuals.columns(done, count), part.columns(done, count), block(moments));
      done += count;
      if (done == end) varied += rotated(moments).square().sum();
    }
  });
  return least_risk(varied > by_chance ? varied / by_chance : 1);
}

template <class T>
RotatedRows<T>::RotatedRows(const Features& features) {
  const auto& design = features.derived<Design>();
  const size_t directions = design.rotation.rows();
  const auto all = values.resize(1 + directions, features.rows());
  std::fill_n(all.row(0), all.cols, T{1});
  dense::Panel<double> storage;
  for_each_part(features, design.standardizer, [&](dense::Block<double> part, size_t first) {
    const auto turned = storage.resize(directions, part.cols);
    dense::multiply(block(design.rotation), part, turned);
    for (size_t k = 0; k < directions; ++k) {
      std::copy_n(turned.row(k), part.cols, all.row(1 + k) + first);
    }
  });
}

template struct RotatedRows<float>;
template struct RotatedRows<double>;

LinearModel Design::model(const Weights& weights, const StartingPoint& origin) const {
  LinearModel model;
  model.fills = standardizer.mean;
  model.intercepts = origin.constant;
  model.coefficients = {origin.unit.size(), rotation.cols()};
  dense::multiply(block_of(weights).columns(1, rotation.rows()), block(rotation),
                  block(model.coefficients));
  for (size_t t = 0; t < origin.unit.size(); ++t) {
    model.intercepts[t] += origin.unit[t] * weights(Eigen::Index(t), 0);
    for (size_t j = 0; j < rotation.cols(); ++j) {
      model.coefficients(t, j) *= origin.unit[t] * standardizer.factor[j];
      model.intercepts[t] -= model.coefficients(t, j) * standardizer.mean[j];
    }
  }
  return model;
}

}  // namespace pllf::linear
