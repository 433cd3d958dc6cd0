#include "pllf/problem.hpp"

#include <Eigen/Core>
#include <cmath>
#include <numeric>

namespace pllf {

Instance Instance::of(const Dataset& data, size_t decision, size_t targets) {
  return {.items = data.row_count(decision) * targets,
          .known = data.known.empty() ? std::span<const double>() : data.part(data.known, decision),
          .grouped = data.grouped()};
}

double Setting::operator()(const Instance& instance, size_t item) const {
  if (!column_) return value_;
  const size_t width = instance.known.size() / (instance.grouped ? instance.items : 1);
  require(*column_ < width, "the problem reads column ", *column_, " of the known data, which has ",
          width);
  return instance.known[(instance.grouped ? item * width : 0) + *column_];
}

double PerItem::operator()(const Instance& instance, size_t item) const {
  require(settings.size() == 1 || settings.size() == instance.items, "the problem lists ",
          settings.size(), " values for ", instance.items,
          " items; give one for all or one for each");
  return settings[settings.size() == 1 ? 0 : item](instance, item);
}

void Problem::minimise_each(const Instance& instance, const Matrix<double>& costs,
                            Matrix<double>& decisions) const {
  for (size_t k = 0; k < costs.rows(); ++k) minimise(instance, costs.row(k), decisions.row(k));
}

double Problem::cost(const Instance& /*instance*/, std::span<const double> costs,
                     std::span<const double> decision) const {
  return std::inner_product(costs.begin(), costs.end(), decision.begin(), 0.0);
}

// A direction is blind if the least and the greatest decision along it do not differ. Otherwise
// their difference is a direction that decisions see. Either way one more dimension is settled.
Matrix<double> Problem::blind_directions(const Instance& instance) const {
  if (!linear()) return {};
  const auto items = static_cast<Eigen::Index>(instance.items);
  Eigen::MatrixXd settled(items, items);
  Eigen::Index rank = 0;
  const auto unsettled = [&](Eigen::VectorXd v) {
    for (int pass = 0; pass < 2; ++pass) {
      v -= settled.leftCols(rank) * (settled.leftCols(rank).transpose() * v);
    }
    return v;
  };
  const auto extreme = [&](const Eigen::VectorXd& along) -> Eigen::VectorXd {
    const Eigen::VectorXd costs = 1e12 * along;  // To outweigh any known costs.
    Eigen::VectorXd decision(items + static_cast<Eigen::Index>(extra_variables()));
    minimise_relaxed(instance, {costs.data(), instance.items},
                     {decision.data(), static_cast<size_t>(decision.size())});
    return decision.head(items);
  };

  std::vector<double> blind;
  // Per axis, its squared length outside the settled directions.
  Eigen::VectorXd left = Eigen::VectorXd::Ones(items);
  for (; rank < items; ++rank) {
    Eigen::Index axis = 0;
    left.maxCoeff(&axis);
    Eigen::VectorXd direction = unsettled(Eigen::VectorXd::Unit(items, axis)).normalized();
    const Eigen::VectorXd low = extreme(direction);
    const Eigen::VectorXd high = extreme(-direction);
    if (direction.dot(high - low) > 1e-7 * (low.norm() + high.norm())) {
      direction = unsettled(high - low).normalized();
    } else {
      blind.insert(blind.end(), direction.begin(), direction.end());
    }
    settled.col(rank) = direction;
    left -= direction.cwiseAbs2();
  }
  const size_t count = blind.size() / instance.items;
  return {count, instance.items, std::move(blind)};
}

}  // namespace pllf
