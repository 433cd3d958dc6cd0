// An active-set method. Cash is one more asset, with no return and no risk, so the weights sum
// to 1. On the assets held, the best portfolio is a + t b in closed form: a has the least variance,
// b adds return, and t spends the rest of the risk. The weights move towards it until one reaches 0
// and is dropped; on arrival, the asset that would help most is added. The return never falls.

#include <Eigen/Dense>
#include <cmath>

#include "pllf/problem_kinds.hpp"
#include "pllf/problems/portfolio.hpp"

namespace pllf {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

class ActiveSet {
 public:
  // The covariance is in units of the allowed variance.
  ActiveSet(const MatrixXd& covariance, const VectorXd& returns)
      : covariance_(covariance), returns_(returns), weights_(VectorXd::Zero(returns.size())) {
    held_ = {returns.size() - 1};
    weights_[held_[0]] = 1;
  }

  const VectorXd& solve() {
    for (Index step = 0; step < 1000 + 100 * returns_.size(); ++step) {
      const double price = aim();
      if (!move()) continue;
      VectorXd gain = returns_ - price * (covariance_ * weights_);
      const double noise = 1e-11 * (1 + price * (covariance_.cwiseAbs() * weights_).maxCoeff());
      gain.array() -= gain.dot(weights_);
      gain(held_).setZero();
      Index best = 0;
      if (gain.maxCoeff(&best) <= noise || best == dropped_at_once_) return weights_;
      held_.push_back(best);
    }
    fail("the portfolio solver did not converge; check the covariance");
  }

 private:
  // Sets the best weights of the held assets, of either sign. Returns the price of variance, 1 / t.
  double aim() {
    const auto others = static_cast<Index>(held_.size()) - 1;
    const Index anchor = held_.front();
    const std::span rest(held_.data() + 1, others);
    // Each other asset is bought by selling the anchor.
    const VectorXd cross = covariance_(rest, anchor).array() - covariance_(anchor, anchor);
    MatrixXd spread = covariance_(rest, rest);
    spread.colwise() -= cross;
    spread.rowwise() -= covariance_(anchor, rest);
    const VectorXd excess = returns_(rest).array() - returns_[anchor];
    const Eigen::LDLT<MatrixXd> factors(spread);
    const VectorXd safest = factors.solve(-cross);
    const VectorXd bolder = factors.solve(excess);

    const double spare = std::max(1 - covariance_(anchor, anchor) - cross.dot(safest), 1e-30);
    const double price = std::sqrt(std::max(excess.dot(bolder), 0.0) / spare);
    goal_.resize(others + 1);
    goal_.tail(others) = price > 0 ? safest + bolder / price : safest;
    goal_[0] = 1 - goal_.tail(others).sum();
    return price;
  }

  // Returns whether the goal was reached.
  bool move() {
    double share = 1;
    Index blocking = -1;
    for (Index k = 0; k < goal_.size(); ++k) {
      const double weight = weights_[held_[k]];
      if (goal_[k] >= 0 || weight / (weight - goal_[k]) > share) continue;
      share = weight / (weight - goal_[k]);
      blocking = k;
    }
    weights_(held_) = (weights_(held_) + share * (goal_ - weights_(held_))).cwiseMax(0);
    if (blocking < 0) return true;
    // An asset that leaves as soon as it is added was chosen by rounding error.
    dropped_at_once_ = share == 0 && blocking == goal_.size() - 1 ? held_[blocking] : -1;
    weights_[held_[blocking]] = 0;
    held_.erase(held_.begin() + blocking);
    return false;
  }

  const MatrixXd& covariance_;
  const VectorXd& returns_;
  VectorXd weights_, goal_;
  std::vector<Index> held_;
  Index dropped_at_once_ = -1;
};

}  // namespace

Portfolio::Portfolio(Options options) : options_(std::move(options)) {
  auto& given = options_.covariance;
  require(given.rows() == given.cols() && !given.empty(),
          "the covariance must be square, but it is ", given.rows(), " x ", given.cols());
  auto matrix = MatrixXd::Map(given.data(), Index(given.rows()), Index(given.cols()));
  require(matrix.allFinite(), "the covariance has an entry that is not a finite number");
  // A matrix that was saved with a few digits is off by this much.
  const double rounding = 1e-5 * matrix.cwiseAbs().maxCoeff();
  require((matrix - matrix.transpose()).cwiseAbs().maxCoeff() <= rounding,
          "the covariance is not symmetric");
  matrix = MatrixXd((matrix + matrix.transpose()) / 2);
  const double least =
      Eigen::SelfAdjointEigenSolver<MatrixXd>(matrix, Eigen::EigenvaluesOnly).eigenvalues()[0];
  require(least >= -rounding, "the covariance is not positive semidefinite: it has the eigenvalue ",
          least);
  // A trace of variance in every direction gives duplicate and riskless assets a unique answer.
  matrix.diagonal().array() += std::max(-least, 0.0) + std::max(1e-7 * rounding, 1e-100);
}

void Portfolio::minimise(const Instance& instance, std::span<const double> costs,
                         std::span<double> decision) const {
  const auto assets = static_cast<Index>(costs.size());
  VectorXd returns = VectorXd::Zero(assets + 1);
  returns.head(assets) = -VectorXd::Map(costs.data(), assets);
  // In units of the best return, since beside a prohibitive loss the rest would pass for noise.
  if (const double best = returns.maxCoeff(); best > 0) returns = (returns / best).cwiseMax(-1e100);
  MatrixXd covariance = MatrixXd::Zero(assets + 1, assets + 1);
  covariance.topLeftCorner(assets, assets) =
      MatrixXd::Map(options_.covariance.data(), assets, assets) /
      std::pow(options_.risk(instance), 2);
  VectorXd::Map(decision.data(), assets) = ActiveSet(covariance, returns).solve().head(assets);
}

void Portfolio::check(const Instance& instance) const {
  require(instance.items == options_.covariance.rows(), "the covariance is of ",
          options_.covariance.rows(), " assets, but there are ", instance.items, " items");
  const double risk = options_.risk(instance);
  require(risk > 0 && std::isfinite(risk), "the risk must be positive, but it is ", risk);
}

template <>
ProblemKind describe_problem<Portfolio>() {
  using enum ProblemOption::Type;
  return {.name = "portfolio",
          .python_name = "Portfolio",
          .help = "Long-only weights of most return that sum to at most 1, within a bound on risk.",
          .options = {{"covariance", matrix, "a square matrix with the items as its header"},
                      {"risk", number, "the largest standard deviation"}},
          .make = [](ProblemArguments& given) -> std::unique_ptr<Problem> {
            return std::make_unique<Portfolio>(
                Portfolio::Options{given.matrix("covariance"), given.number("risk")});
          },
          .action = "shares a budget among the items",
          .terms = "The risk under {covariance} is at most {risk}",
          .column = "weight"};
}

}  // namespace pllf
