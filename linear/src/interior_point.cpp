// A convex piecewise linear loss is a line plus hinges: a r + sum_j jump_j max(r - t_j, 0). Each
// hinge splits r - t_j into above - below, and has a dual variable `on` in [0, 1] (off = 1 - on).
// At the optimum above * off = below * on = 0, and the slopes a + sum_j jump_j on_j balance the
// penalty. This is Mehrotra's predictor-corrector method on those equations, as Portnoy and Koenker
// (1997) use it for one hinge. The hinges are eliminated, leaving one small system per step.

#include "interior_point.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <utility>

namespace pllf::linear {
namespace {

using Hinges = Eigen::ArrayXXd;  // [rows, breakpoints]

struct Point {
  Eigen::VectorXd weights;
  Hinges above, below, on;
};

// The largest share, up to 1, of the change that leaves every value positive.
double room(const Hinges& values, const Hinges& change) {
  return 1 / std::max(1.0, (-change / values).maxCoeff());
}

class InteriorPoint {
 public:
  InteriorPoint(const Features& features, const PiecewiseLoss& objective,
                const StartingPoint& origin, size_t target, Eigen::VectorXd ridge,
                const Eigen::VectorXd& start)
      : basis_(features.derived<RotatedRows<double>>().values.block()), ridge_(std::move(ridge)) {
    const Dataset& data = objective.data();
    const Loss& loss = objective.loss(target);
    const double unit = origin.unit[target];
    const auto rows = Eigen::Index(data.rows());
    const auto hinges = Eigen::Index(loss.breakpoints().size());
    const Eigen::ArrayXd fitted = combine(start);
    Hinges offset(rows, hinges);
    jump_.resize(rows, hinges);
    first_slope_.resize(rows);
    for (Eigen::Index i = 0; i < rows; ++i) {
      const double residual = (data.labels(i, target) - origin.predictions(i, target)) / unit;
      const bool present = !std::isnan(residual);
      const double weight = present ? objective.weight(i) * unit / static_cast<double>(rows) : 0;
      const auto slope = [&](size_t k) {
        const auto& side = k > loss.origin() ? data.under : data.over;
        return weight * loss.slopes()[k] * (side.empty() ? 1 : side(i, target));
      };
      const double stretch = (data.scales.empty() ? 1 : data.scales[i]) / unit;
      first_slope_[i] = slope(0);
      for (Eigen::Index j = 0; j < hinges; ++j) {
        jump_(i, j) = slope(j + 1) - slope(j);
        offset(i, j) = present ? residual - fitted[i] - stretch * loss.breakpoints()[j] : 0;
      }
    }
    at_ = {start, offset.max(0) + 1, (-offset).max(0) + 1, {}};
    // Start on the central path's side of each hinge, where both products are equal.
    at_.on = at_.above / (at_.above + at_.below);
    off_ = at_.below / (at_.above + at_.below);
  }

  const Eigen::VectorXd& solve(const std::stop_token& stop) {
    const double mass = 2 * jump_.sum();
    double infeasible = 1;
    for (int iteration = 0; iteration < 200 && mass > 0 && !stop.stop_requested(); ++iteration) {
      const double gap = (jump_ * (at_.above * off_ + at_.below * at_.on)).sum() / mass;
      if (gap < 1e-12 && infeasible < 1e-10) break;
      factorise();
      const Point affine = direction(-at_.above * off_, -at_.below * at_.on);
      const double a = length(affine);
      const double reachable = (jump_ * ((at_.above + a * affine.above) * (off_ - a * affine.on) +
                                         (at_.below + a * affine.below) * (at_.on + a * affine.on)))
                                   .sum() /
                               mass;
      const double goal = gap * std::max(std::pow(reachable / gap, 3), 1e-3);
      // The second-order terms help only as far as the affine step could be taken.
      const Point step = direction(goal - at_.above * off_ + a * affine.above * affine.on,
                                   goal - at_.below * at_.on - a * affine.below * affine.on);
      if (!step.weights.allFinite()) break;
      const double share = 0.995 * length(step);
      at_.weights += share * step.weights;
      at_.above += share * step.above;
      at_.below += share * step.below;
      at_.on += share * step.on;
      off_ -= share * step.on;
      infeasible *= 1 - share;
    }
    return at_.weights;
  }

 private:
  Eigen::ArrayXd combine(const Eigen::VectorXd& weights) const {
    Eigen::ArrayXd fitted(basis_.cols);
    dense::multiply({weights.data(), 1, basis_.rows}, basis_, {fitted.data(), 1, basis_.cols});
    return fitted;
  }

  void factorise() {
    give_ = 1 / (at_.above / off_ + at_.below / at_.on);
    const Eigen::ArrayXd stiffness = (jump_ * give_).rowwise().sum();
    const auto weighted = weighted_.resize(basis_.rows, basis_.cols);
    for (size_t j = 0; j < basis_.rows; ++j) {
      Eigen::ArrayXd::Map(weighted.row(j), stiffness.size()) =
          Eigen::ArrayXd::Map(basis_.row(j), stiffness.size()) * stiffness;
    }
    Eigen::MatrixXd system = ridge_.asDiagonal();
    dense::add_dots(weighted, basis_, block_of(system));
    // Missing labels and zero weights can leave directions that no row pins down.
    system.diagonal().array() += 1e-14 * system.diagonal().maxCoeff();
    factors_.compute(system);
  }

  // The Newton step that changes above * off and below * on by the given amounts.
  Point direction(const Hinges& upper, const Hinges& lower) const {
    const Hinges push = lower / at_.on - upper / off_;
    const Eigen::ArrayXd slopes = first_slope_ + (jump_ * (at_.on + give_ * push)).rowwise().sum();
    Eigen::VectorXd force = -ridge_.cwiseProduct(at_.weights);
    dense::add_dots({slopes.data(), 1, basis_.cols}, basis_, {force.data(), 1, basis_.rows});
    Point step{.weights = factors_.solve(force)};
    step.on = give_ * (push.colwise() - combine(step.weights));
    step.above = (upper + at_.above * step.on) / off_;
    step.below = (lower - at_.below * step.on) / at_.on;
    return step;
  }

  double length(const Point& step) const {
    return std::min({room(at_.above, step.above), room(at_.below, step.below),
                     room(at_.on, step.on), room(off_, -step.on)});
  }

  dense::Block<const double> basis_;
  Eigen::VectorXd ridge_;
  Eigen::ArrayXd first_slope_;
  Hinges jump_, off_, give_;
  Point at_;
  dense::Panel<double> weighted_;
  Eigen::LDLT<Eigen::MatrixXd> factors_;
};

}  // namespace

void minimise_exactly(const Features& features, const PiecewiseLoss& objective,
                      const StartingPoint& origin, const Weights& ridge, size_t target,
                      Weights& weights, const std::stop_token& stop) {
  const auto t = Eigen::Index(target);
  InteriorPoint method(features, objective, origin, target, ridge.row(t).transpose(),
                       weights.row(t).transpose());
  weights.row(t) = method.solve(stop).transpose();
}

}  // namespace pllf::linear
