#include "solvers/projection.hpp"

#include <Eigen/Jacobi>
#include <algorithm>

namespace pllf {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Lawson and Hanson's least squares with weights of 0 or more, for columns that are found as they
// are needed. The columns in use are kept with their QR factorisation.
class GrowingCone {
 public:
  explicit GrowingCone(const VectorXd& target)
      : target_(target),
        most_(std::min(target.size(), kMostVertices)),
        columns_(target.size(), most_),
        q_(target.size(), most_),
        r_(most_, most_),
        weights_(most_),
        residual_(target) {}

  // `next(residual, column)` writes the column that points most along the residual.
  void solve(auto next) {
    VectorXd column(target_.size());
    const double size = target_.norm();
    for (Index step = 0; step < 8 * most_ && used_ < most_; ++step) {
      if (residual_.norm() <= 1e-13 * size) break;
      next(residual_, column);
      if (column.dot(residual_) <= 1e-13 * size * column.norm() || !add(column)) break;
      settle();
      residual_ = target_;
      residual_.noalias() -= columns() * weights();
    }
  }

  MatrixXd::ConstColsBlockXpr columns() const { return columns_.leftCols(used_); }
  VectorXd::ConstSegmentReturnType weights() const { return weights_.head(used_); }
  const VectorXd& residual() const { return residual_; }

 private:
  bool add(const VectorXd& column) {
    auto fresh = q_.col(used_);
    fresh = column;
    r_.col(used_).setZero();
    for (int pass = 0; pass < 2; ++pass) {
      const VectorXd along = q_.leftCols(used_).transpose() * fresh;
      fresh.noalias() -= q_.leftCols(used_) * along;
      r_.col(used_).head(used_) += along;
    }
    const double length = r_(used_, used_) = fresh.norm();
    if (length <= 1e-11 * column.norm()) return false;
    fresh /= length;
    columns_.col(used_) = column;
    weights_[used_++] = 0;
    return true;
  }

  void remove(Index gone) {
    --used_;
    for (Index k = gone; k < used_; ++k) {
      columns_.col(k) = columns_.col(k + 1);
      r_.col(k) = r_.col(k + 1);
      weights_[k] = weights_[k + 1];
    }
    for (Index k = gone; k < used_; ++k) {
      Eigen::JacobiRotation<double> turn;
      turn.makeGivens(r_(k, k), r_(k + 1, k));
      r_.middleCols(k, used_ - k).applyOnTheLeft(k, k + 1, turn.adjoint());
      q_.applyOnTheRight(k, k + 1, turn);
    }
  }

  // Moves the weights towards the least squares of the columns in use, dropping any that reach 0.
  void settle() {
    while (used_ > 0) {
      const VectorXd best = r_.topLeftCorner(used_, used_)
                                .triangularView<Eigen::Upper>()
                                .solve(q_.leftCols(used_).transpose() * target_);
      double reach = 1;
      Index blocking = -1;
      for (Index k = 0; k < used_; ++k) {
        const double own = weights_[k] / (weights_[k] - best[k]);
        if (best[k] >= 0 || own > reach) continue;
        reach = own;
        blocking = k;
      }
      weights_.head(used_) += reach * (best - weights_.head(used_));
      if (blocking < 0) return;
      remove(blocking);
    }
  }

  const VectorXd& target_;
  Index most_, used_ = 0;
  MatrixXd columns_, q_, r_;
  VectorXd weights_, residual_;
};

void minimise(const Vertices& solve, const VectorXd& costs, VectorXd& decision) {
  const auto size = static_cast<size_t>(costs.size());
  solve({costs.data(), size}, {decision.data(), size});
}

}  // namespace

// With the columns (w - point, h) and the target (0, h), the weights are a multiple of the
// mixture's.
Mixture nearest_mixture(const VectorXd& point, const Vertices& solve) {
  const Index items = point.size();
  VectorXd first(items);
  minimise(solve, -point, first);
  const double height = (first - point).norm();
  if (height == 0) return {first, first};
  const VectorXd target = height * VectorXd::Unit(items + 1, items);
  GrowingCone cone(target);
  cone.solve([&](const VectorXd& residual, VectorXd& column) {
    if (cone.weights().size() == 0) {
      column.head(items) = first;
    } else {
      minimise(solve, -residual.head(items), column);
    }
    column.head(items) -= point;
    column[items] = height;
  });
  const MatrixXd vertices = cone.columns().topRows(items).colwise() + point;
  return {vertices * cone.weights() / cone.weights().sum(), vertices};
}

// By Moreau's theorem, the costs plus their negative's projection on the cone of all w - best.
VectorXd nearest_costs(const VectorXd& costs, const VectorXd& best, const Vertices& solve) {
  const VectorXd target = -costs;
  GrowingCone cone(target);
  cone.solve([&](const VectorXd& residual, VectorXd& column) {
    minimise(solve, -residual, column);
    column -= best;
  });
  return -cone.residual();
}

}  // namespace pllf
