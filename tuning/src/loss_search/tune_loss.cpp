// The ways to hand over training code, and the result in words.

#include "pllf/tune_loss.hpp"

#include <iomanip>

#include "jobs/parallel.hpp"

namespace pllf {

TunedLoss tune_loss(const Dataset& data, const Problem& problem, const ObjectiveTrainer& train,
                    const TuneLossOptions& options) {
  const auto run = [&](std::span<const LossJob> jobs, const auto& accept) {
    const auto fit = [&](size_t j) {
      Dataset training = data.select(jobs[j].fold->training);
      if (jobs[j].loss.kind == LossKind::squared) {
        training.under = training.over = {};
        training.scales.clear();
      }
      accept(j, train(*make_objective(jobs[j].loss, problem, training),
                      data.select(jobs[j].fold->validation).features));
    };
    if (options.threads != 1) {
      return with_threads(options.threads, [&] { run_jobs(jobs.size(), fit); });
    }
    for (size_t j = 0; j < jobs.size(); ++j) fit(j);
  };
  return search_losses(Hindsight(problem, data), run, options);
}

TunedLoss tune_loss(const Dataset& data, const Problem& problem, const Learner& learner,
                    const TuneLossOptions& options) {
  const auto train = [&](const Objective& objective, const Features& unseen) {
    return learner.fit(objective.data().features, objective, {.seed = options.seed})
        ->predict(unseen);
  };
  return tune_loss(data, problem, train, options);
}

TunedPieces tune_loss(const Hindsight& hindsight, const Trainer& train, std::vector<Fold> folds) {
  const auto run = [&](std::span<const LossJob> jobs, const auto& accept) {
    for (size_t j = 0; j < jobs.size(); ++j) {
      const auto& [loss, fold] = jobs[j];
      accept(j, loss.kind == LossKind::given ? train(loss.given, *fold) : Matrix<double>());
    }
  };
  auto tuned = search_losses(hindsight, run, {.folds = std::move(folds)});
  return {tuned.loss.given, std::move(tuned)};
}

std::string TunedLoss::summary() const {
  const auto& [base, gain] = squared_error;
  const auto percent = [&](double value) {
    return concat(std::fixed, std::setprecision(1), base.mean > 0 ? 100 * value / base.mean : 0,
                  '%');
  };
  if (!tried.empty() && loss == tried[0].loss) {
    return concat("Kept ", description, ", since nothing beat it.\nIts mean regret is ",
                  std::setprecision(4), regret.mean, ", on ", judged, " decisions out of fold.\n");
  }
  return concat("Chose ", description, ".\nOn ", judged,
                " decisions that the choice had not seen, tuning gave a "
                "mean regret of ",
                std::setprecision(4), regret.mean, ", and squared error ", base.mean,
                ".\nThat is a gain of ", percent(gain.mean), " (95% interval ", percent(gain.low),
                " to ", percent(std::min(gain.high, base.mean)), ")",
                beats_squared_error() ? "." : ", so no gain is shown.", '\n');
}

}  // namespace pllf
