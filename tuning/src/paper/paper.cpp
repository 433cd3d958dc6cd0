#include "pllf/paper.hpp"

#include <cmath>

#include "model/candidate_fitter.hpp"

namespace pllf {
namespace {

// Whether a decision sees only the first item's cost less the second's, as with two routes.
bool sees_difference(const Problem& problem, const Dataset& data) {
  if (data.targets() != 2 || !data.known.empty()) return false;
  const auto blind = problem.blind_directions({.items = 2});
  return blind.rows() == 1 && std::abs(blind[0] - blind[1]) < 1e-9;
}

void require_complete(const Dataset& part, const char* which) {
  for (size_t i = 0; i < part.decisions(); ++i) {
    if (part.scorable(i)) return;
  }
  fail("none of the ", which,
       " decisions has all its labels and a positive weight, so their regret is unknown");
}

}  // namespace

PaperSearch search_paper(const Dataset& training, const Dataset& validation, const Problem& problem,
                         std::shared_ptr<const Learner> learner, const PaperOptions& options) {
  std::optional<PaperSearch> result;
  with_threads(options.threads, [&] {
    check(problem, training, training.targets());
    const Hindsight hindsight(problem, validation);
    require_complete(validation, "validation");
    const bool difference = sees_difference(problem, training);
    require(!difference || !training.has_sides(),
            "the paper's method fits the difference of two targets, which has no under or over "
            "weights; leave them out, or use the default search");
    const CandidateFitter fitter(
        training, problem,
        {.pilots = options.pilots, .seed = options.seed, .difference = difference});
    const FeatureCache held_out(fitter.derived(), validation);
    const auto under = [&](const Loss& loss) {
      return Candidate{.learner = learner, .loss = {.kind = LossKind::given, .given = {loss}}};
    };

    const auto breakpoints =
        paper_breakpoints(options.breakpoint_scale ? 75 * *options.breakpoint_scale
                                                   : fitter.residual_deviation({.penalty = 0}));
    const auto regret = [&](const Loss& loss) {
      const Member member = fitter.fit(under(loss));
      return hindsight.regret(predict(member, *member.model, held_out, fitter.level()));
    };
    const GaResult ga =
        evolve(breakpoints, regret, options.seed, options.ga, options.progress, options.dispatcher);

    Predictor tuned = fitter.fit_all(std::vector<Candidate>{under(ga.best), {.learner = learner}});
    Predictor squared = tuned;
    squared.members.erase(squared.members.begin());
    tuned.members.pop_back();
    result = {ga, tuned, squared};
  });
  return result.value();
}

PaperResult tune_paper(const Dataset& data, const Problem& problem,
                       std::shared_ptr<const Learner> learner, const PaperOptions& options) {
  const size_t total = data.decisions();
  require(total >= kFewestDecisions, "there are ", total, " decisions, but tuning needs at least ",
          kFewestDecisions);
  std::optional<PaperResult> result;
  with_threads(options.threads, [&] {
    check(problem, data, data.targets());
    const size_t test_start = total * 4 / 5;
    const auto parts =
        cut_between_dates(data, in_date_order(data), std::array{test_start * 7 / 10, test_start});
    require(parts.size() == 3,
            "the paper's method needs dates to fit on, to choose on and to "
            "report on, but these decisions have too few");
    const Dataset test = data.select(parts[2]);
    require_complete(test, "last fifth's");
    const auto search = search_paper(data.select(parts[0]), data.select(parts[1]), problem,
                                     std::move(learner), options);

    const Hindsight hindsight(problem, test);
    const auto tuned = hindsight.regrets(search.tuned.predict(test));
    const auto squared = hindsight.regrets(search.squared.predict(test));
    result = {.predictor = refit(search.tuned.recipe(), data, problem, options.pilots),
              .ga = search.ga,
              .held_out = static_cast<size_t>(
                  std::ranges::count_if(tuned, [](double r) { return !std::isnan(r); })),
              .regret = series_mean(tuned, test.decision_weights(), test.dates),
              .squared_error = compare(tuned, squared, test.decision_weights(), test.dates),
              .positions = parts[2],
              .regrets = tuned};
  });
  return result.value();
}

}  // namespace pllf
