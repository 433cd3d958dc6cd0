#pragma once

#include <functional>

#include "model/feature_cache.hpp"
#include "model/loss_inputs.hpp"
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
  class Inputs;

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

}  // namespace pllf
