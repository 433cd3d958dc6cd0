#pragma once

#include <cmath>
#include <functional>
#include <numbers>

#include "model/feature_cache.hpp"
#include "pllf/levels.hpp"
#include "pllf/margin_loss.hpp"
#include "pllf/regret.hpp"

namespace pllf {

/// Fits candidates to one set of training rows, and keeps what they share: derived features,
/// transformed labels, pilots, rivals and the best decisions. Safe to share among threads.
class CandidateFitter {
 public:
  struct Options {
    PilotLearners pilots;
    std::uint64_t seed = 0;
    bool difference = false;
    size_t averaged = 1;                   ///< As in `FitOptions`.
    const Hindsight* hindsight = nullptr;  ///< Of the data, if it is already solved.
  };
  /// The data and the problem must outlive it.
  CandidateFitter(const Dataset& data, const Problem& problem, Options options);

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

  /// Frees the derived features, until a fit needs them again. None may be running.
  void release() const { views_.release(); }

  const Dataset& data() const { return data_; }
  const DerivedFeatures& derived() const { return derived_; }
  std::optional<double> level() const { return level_; }

 private:
  friend class LossInputs;

  /// The labels on a link's scale: as they are, and with the problem's under and over costs.
  struct Scale {
    Link link;
    const Dataset* plain;  // The data itself, or `changed`.
    Dataset changed, costed;
  };
  struct FittedPilot {
    std::shared_ptr<const Model> model;
    const Matrix<double>* predictions;  // On the link's scale.
    std::vector<double> offset;         // What makes a squared-error fit right for the problem.
    Dataset shifted;                    // The labels plus that offset, if there is one.
    std::vector<double> spreads;        // Per target, robustly.
    double deviation = 0;
  };

  const Scale& scale(bool log_link) const;
  const FittedPilot& fitted(const Pilot& pilot) const;
  const Rivals& rivals(const Pilot& pilot) const;
  const Hindsight& hindsight() const;
  std::unique_ptr<Objective> objective(const Candidate& candidate) const;

  const Dataset& data_;
  const Problem& problem_;
  Options options_;
  bool has_miss_costs_;
  std::optional<double> level_;
  Features coded_;
  DerivedFeatures derived_;
  FeatureCache views_;
  OncePerKey<bool, Scale> scales_;
  OncePerKey<Pilot, FittedPilot> pilots_;
  OncePerKey<Pilot, Rivals> rivals_;
  OncePerKey<int, Hindsight> hindsight_;
};

/// What a candidate's loss can be made of. Each is worked out on first use, and then shared.
class LossInputs {
 public:
  LossInputs(const CandidateFitter& fitter, const Candidate& candidate)
      : fitter_(fitter), candidate_(candidate) {}

  const LossChoice& choice() const { return candidate_.loss; }
  std::vector<Loss> pieces() const;

  /// The training rows as they are.
  const Dataset& data() const { return fitter_.data_; }
  /// On the scale of the candidate's link.
  const Dataset& labels() const { return *fitter_.scale(candidate_.pilot.log_link).plain; }
  /// The same with the problem's under and over costs, if it has any.
  const Dataset& costed_labels() const;
  /// The same, moved so that their mean is right for the problem: by a safety stock, or a log's
  /// bias.
  const Dataset& shifted_labels() const;

  /// Per target, of the pilot's residuals.
  const std::vector<double>& spreads() const { return fitter_.fitted(candidate_.pilot).spreads; }
  /// Of the labels themselves, so that a loss's constants can be free of their units.
  double deviation() const;
  const Rivals& rivals() const { return fitter_.rivals(candidate_.pilot); }
  const Hindsight& hindsight() const { return fitter_.hindsight(); }

 private:
  const CandidateFitter& fitter_;
  const Candidate& candidate_;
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
