#pragma once

#include <cmath>
#include <functional>
#include <numbers>

#include "pllf/levels.hpp"
#include "pllf/margin_loss.hpp"
#include "pllf/regret.hpp"
#include "views.hpp"

namespace pllf {

/// Fits candidates to one set of training rows, and keeps what they share: derived features,
/// transformed labels, pilots, rivals and the best decisions. Safe to share among threads.
class Workbench {
 public:
  struct Options {
    std::uint64_t seed = 0;
    bool difference = false;
    const Hindsight* hindsight = nullptr;  ///< Of the data, if it is already solved.
  };
  /// The data and the problem must outlive it.
  Workbench(const Dataset& data, const Problem& problem, Options options);

  /// Shown each stage: the member, and its model as it stands.
  using Observer = std::function<void(const Member&, const Model&)>;
  Member fit(const Candidate& candidate, const Observer& observe = {},
             const std::stop_token& stop = {}) const;
  Predictor fit_all(std::span<const Candidate> candidates, const std::stop_token& stop = {}) const;

  /// A candidate's tuned or given loss on items, for use elsewhere. The problem's under and over
  /// costs are multiplied in unless they vary by row.
  std::vector<Loss> standalone_losses(const Candidate& candidate) const;
  /// The root mean square of a pilot's residuals.
  double residual_deviation(const Pilot& pilot) const { return fitted(pilot).deviation; }
  /// The best predictions that ignore the features, and the candidate that makes them.
  Levels levels() const { return Levels(*objective(level_candidate())); }
  Candidate level_candidate() const;

  const Expansion& expansion() const { return expansion_; }
  std::optional<double> level() const { return level_; }

 private:
  /// The labels on a link's scale: as they are, and with the problem's under and over costs.
  struct Scale {
    Link link;
    const Dataset* plain;  // The data itself, or `changed`.
    Dataset changed, costed;
  };
  struct FittedPilot {
    std::shared_ptr<const Model> model;
    Matrix<double> predictions;   // On the link's scale.
    std::vector<double> offset;   // What makes a squared-error fit right for the problem.
    Dataset shifted;              // The labels plus that offset, if there is one.
    std::vector<double> spreads;  // Per target, robustly.
    double deviation = 0;
  };

  const Scale& scale(bool log_link) const;
  const FittedPilot& fitted(const Pilot& pilot) const;
  const Rivals& rivals(const Pilot& pilot) const;
  const Hindsight& hindsight() const;
  std::vector<Loss> losses(const Candidate& candidate) const;
  std::unique_ptr<Objective> objective(const Candidate& candidate) const;

  const Dataset& data_;
  const Problem& problem_;
  Options options_;
  bool has_miss_costs_;
  std::optional<double> level_;
  Expansion expansion_;
  Views views_;
  Memo<bool, Scale> scales_;
  Memo<Pilot, FittedPilot> pilots_;
  Memo<Pilot, Rivals> rivals_;
  Memo<int, Hindsight> hindsight_;
};

/// Whether the regret is a two-slope loss of each item's residual.
bool has_miss_costs(const Problem& problem, const Dataset& data);
/// With those two slopes multiplied into `under` and `over`.
Dataset with_miss_costs(Dataset data, const Problem& problem);

inline constexpr double kTiny = 1e-30;  ///< The spread of labels that are fitted exactly.

/// Per target, the standard deviation that normal errors of these sizes would have.
std::vector<double> robust_spreads(const Dataset& data, auto residual) {
  return data.means(
      [&](size_t i) { return kTiny + std::sqrt(std::numbers::pi / 2) * std::abs(residual(i)); });
}

}  // namespace pllf
