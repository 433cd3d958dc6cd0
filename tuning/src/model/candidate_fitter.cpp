#include "model/candidate_fitter.hpp"

#include <cmath>

#include <numeric>

#include "jobs/parallel.hpp"
#include "model/linked_objective.hpp"
#include "pllf/piecewise.hpp"

namespace pllf {
namespace {

double average(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

std::unique_ptr<Model> fit_in(DerivedKinds basis, const Learner& learner, const Features& features,
                              const Objective& objective, const FitOptions& options) {
  if (basis.stacked) return fit_stacked(learner, features, objective, options);
  auto model = learner.fit(features, objective, options);
  require(model != nullptr, "the ", learner.name(), " learner returned no model");
  return model;
}

}  // namespace

// Each is worked out on first use, and then shared.
class CandidateFitter::Inputs final : public LossInputs {
 public:
  Inputs(const CandidateFitter& fitter, const Candidate& candidate)
      : LossInputs(candidate.loss), fitter_(fitter), pilot_(candidate.pilot) {}

  const Dataset& data() const override { return fitter_.data_; }
  const Dataset& labels() const override { return *scale().plain; }
  const Dataset& costed_labels() const override {
    return fitter_.has_miss_costs_ ? scale().costed : labels();
  }
  const Dataset& shifted_labels() const override {
    const bool right = !fitter_.has_miss_costs_ && scale().link.identity();
    return right ? labels() : fitter_.fitted(pilot_).shifted;
  }
  std::vector<double> spreads() const override { return fitter_.fitted(pilot_).spreads; }
  double margin_spread() const override { return fitter_.rivals(pilot_).spread(); }
  const Hindsight& hindsight() const override { return fitter_.hindsight(); }
  Solving solving() const override { return {share_to_solve(fitter_.problem_)}; }
  // The pilot's rivals spare the solver, unless the settings are about calling it.
  std::unique_ptr<Objective> on_margins(const Loss& loss) const override {
    if (!choice().settings.empty()) return LossInputs::on_margins(loss);
    return std::make_unique<MarginLoss>(data(), fitter_.rivals(pilot_), loss);
  }

 private:
  const Scale& scale() const { return fitter_.scale(pilot_.log_link); }

  const CandidateFitter& fitter_;
  const Pilot& pilot_;
};

CandidateFitter::CandidateFitter(const Dataset& data, const Problem& problem, Options options)
    : data_(data),
      problem_(problem),
      options_(std::move(options)),
      has_miss_costs_(data.decisions() > 0 && has_miss_costs(problem, data)),
      derived_(DerivedFeatures::fit(data, coded_)),
      views_(derived_, data, coded_) {
  if (!options_.difference) return;
  require(data.targets() == 2, "a difference needs two targets, but there are ", data.targets());
  level_ = average(SquaredError(data).constant());
}

const CandidateFitter::Scale& CandidateFitter::scale(bool log_link) const {
  return scales_.get(log_link, [&] {
    auto result = std::make_unique<Scale>(Scale{.plain = &data_});
    Dataset& plain = result->changed;
    if (options_.difference || log_link) result->plain = &(plain = data_);
    if (options_.difference) {
      plain.under = plain.over = {};
      plain.labels = {data_.rows(), 1};
      for (size_t i = 0; i < data_.rows(); ++i) {
        plain.labels[i] = data_.labels(i, 0) - data_.labels(i, 1);
      }
    }
    if (log_link) {
      result->link = Link::logs_of(plain.labels);
      result->link.apply(plain.labels);
      plain.scales.clear();  // They are in the labels' units, and the log does their job.
    }
    if (has_miss_costs_) result->costed = with_miss_costs(*result->plain, problem_);
    return result;
  });
}

const CandidateFitter::FittedPilot& CandidateFitter::fitted(const Pilot& pilot) const {
  return pilots_.get(pilot, [&] {
    const Scale& on = scale(pilot.log_link);
    const Dataset& plain = *on.plain;
    auto result = std::make_unique<FittedPilot>();
    result->model = fit_in(pilot.basis, *options_.pilots.at(pilot.penalty), views_[pilot.basis],
                           SquaredError(plain), {});
    const auto& predictions = views_.predictions(*result->model, pilot.basis);
    result->predictions = &predictions;

    const auto residual = [&](size_t i) {
      return (plain.labels[i] - predictions[i]) /
             (plain.scales.empty() ? 1 : plain.scales[i / plain.targets()]);
    };

    result->deviation =
        kTiny + std::sqrt(average(plain.means([&](size_t i) { return std::pow(residual(i), 2); })));
    result->spreads = robust_spreads(plain, residual);

    if (has_miss_costs_) {  // Safety stock.
      result->offset = PiecewiseLoss(on.costed, Loss::absolute()).constant(predictions);
    } else if (!on.link.identity()) {  // The mean of the logs is below the log of the mean.
      Matrix<double> values = predictions;
      on.link.invert(values);
      // By each row's relative shortfall, as in Duan's smearing (1983), so that the largest
      // predictions do not decide alone.
      result->offset = plain.means([&](size_t i) {
        const auto& log = on.link.logs[i % plain.targets()];
        return log ? (data_.labels[i] - values[i]) / log->stretch(values[i]) : 0;
      });
      for (double& share : result->offset) share = std::log1p(std::max(share, -0.5));
    }
    if (!result->offset.empty()) {
      result->shifted = plain;
      add_to_rows(result->shifted.labels, result->offset);
    }
    return result;
  });
}

const Rivals& CandidateFitter::rivals(const Pilot& pilot) const {
  return rivals_.get(pilot, [&] {
    Matrix<double> values = *fitted(pilot).predictions;
    add_to_rows(values, fitted(pilot).offset);
    scale(pilot.log_link).link.invert(values);
    return std::make_unique<Rivals>(problem_, data_, values,
                                    Rivals::Options{.seed = options_.seed});
  });
}

const Hindsight& CandidateFitter::hindsight() const {
  if (options_.hindsight != nullptr) return *options_.hindsight;
  return hindsight_.get(0, [&] { return std::make_unique<Hindsight>(problem_, data_); });
}

Candidate CandidateFitter::level_candidate() const {
  return {options_.pilots.levels, {has_miss_costs_ ? LossKind::quantile : LossKind::squared}};
}

std::vector<Loss> CandidateFitter::standalone_losses(const Candidate& candidate) const {
  if (!candidate.loss.traits().has_breakpoints) return {};
  auto each = Inputs(*this, candidate).pieces();
  if (!has_miss_costs_ || !candidate.loss.given.empty()) return each;
  const Dataset& costed = scale(candidate.pilot.log_link).costed;
  for (size_t row = 1; row < costed.rows(); ++row) {
    if (!std::ranges::equal(costed.under.row(row), costed.under.row(0)) ||
        !std::ranges::equal(costed.over.row(row), costed.over.row(0))) {
      return each;
    }
  }
  // A cost of 0 would make a slope of 0, which is no loss.
  if (std::ranges::min(costed.under.row(0)) == 0 || std::ranges::min(costed.over.row(0)) == 0) {
    return each;
  }
  for (size_t t = 0; t < each.size(); ++t) {
    each[t] = each[t].weighted(costed.under[t], costed.over[t]);
  }
  return each;
}

std::unique_ptr<Objective> CandidateFitter::objective(const Candidate& candidate) const {
  const LossTraits& loss = candidate.loss.traits();
  require_suitable(candidate.loss, problem_, data_);
  require(!loss.on_decisions || !options_.difference, "the ", loss.name,
          " loss cannot be fitted to a difference");
  auto made = loss.make(Inputs(*this, candidate));
  const Scale& on = scale(candidate.pilot.log_link);
  if (!loss.on_decisions || on.link.identity()) return made;
  return std::make_unique<LinkedObjective>(std::move(made), on.link, *on.plain);
}

Member CandidateFitter::fit(const Candidate& candidate, const Observer& observe,
                            const std::stop_token& stop) const {
  require(candidate.learner != nullptr, "a candidate needs a learner");
  Member member{.candidate = candidate,
                .link = scale(candidate.pilot.log_link).link,
                .losses = standalone_losses(candidate)};
  FitOptions options{.seed = options_.seed, .stop = stop, .averaged = options_.averaged};
  if (candidate.from_pilot) {
    member.pilot = fitted(candidate.pilot).model;
    options.start = *fitted(candidate.pilot).predictions;
  }
  int stages = 0;
  const bool to_the_end = candidate.stage == Candidate::kLastStage;
  if (observe || !to_the_end) {
    options.checkpoint = [&](const Model& model) {
      if (observe) observe(member, model);
      return stages++ != candidate.stage;
    };
  }
  member.model = fit_in(candidate.basis, *candidate.learner, views_.of(member),
                        *objective(candidate), options);
  return member;
}

Predictor CandidateFitter::fit_all(std::span<const Candidate> candidates,
                                   const std::stop_token& stop) const {
  require(!candidates.empty(), "the recipe has no members");
  Predictor predictor{derived_, std::vector<Member>(candidates.size()), level_, options_.seed};
  run_jobs(candidates.size(),
           [&](size_t k) { predictor.members[k] = fit(candidates[k], {}, stop); });
  return predictor;
}

}  // namespace pllf
