#pragma once

#include <map>

#include "model/candidate_fitter.hpp"
#include "pllf/tune.hpp"

namespace pllf {

/// What a viewpoint has chosen so far, on which its later candidates are built.
struct Footing {
  Pilot leader;
  std::optional<Pilot> rival = {};  ///< With another view or link, if that did nearly as well.
  std::map<LossKind, SlopeShape> shapes = {};
};

/// The candidates that a search tries, in the order of its rounds.
class Portfolio {
 public:
  using Candidates = std::vector<Candidate>;

  /// `fitter` is of all the rows. The arguments must outlive this.
  Portfolio(const CandidateFitter& fitter, const Problem& problem, const Learners& learners,
            const TuneOptions& options, bool by_regret);

  /// A pilot for each link, view and choice of indicators, the plainest first.
  Candidates set_ups() const;
  /// The first learner under a loss with slopes, for each of the `shape_design`.
  Candidates shapes(const Footing& footing, const LossChoice& loss) const;
  Candidates members(const Footing& footing, size_t learner) const;
  /// Members are first fitted for a quarter of their length. This is the whole of one that was at
  /// its best at the end of that.
  std::optional<Candidate> longer(Candidate best) const;
  /// For when the time has run out.
  Candidate quickest(const Footing& footing) const;

  const std::vector<LossChoice>& losses() const { return losses_; }
  /// Whether it was asked for, and so may be a member. The others are baselines.
  bool allows(const Candidate& candidate) const;

 private:
  bool slow(const LossChoice& loss) const {
    return loss.traits().calls_solver && problem_.expensive();
  }
  Candidate make(size_t learner, const Footing& footing, const Pilot& pilot, LossChoice loss,
                 bool from_pilot) const;

  const CandidateFitter& fitter_;
  const Problem& problem_;
  const Learners& learners_;
  const TuneOptions& options_;
  std::vector<LossChoice> losses_;
  std::shared_ptr<const Learner> ridge_;  // Under the penalty that its rows choose.
};

}  // namespace pllf
