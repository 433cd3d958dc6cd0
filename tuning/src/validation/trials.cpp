#include "validation/trials.hpp"

#include <mutex>
#include <numeric>
#include <set>
#include <utility>

#include "jobs/parallel.hpp"

namespace pllf {
namespace {

// Decisions mostly come in order, so the place after the `last` one is tried first.
size_t place_in(const Fold& split, size_t decision, size_t last) {
  if (last + 1 < split.validation.size() && split.validation[last + 1] == decision) return last + 1;
  return std::ranges::lower_bound(split.validation, decision) - split.validation.begin();
}

// Neighbouring stages are nearly the same model, so a dip at one alone is mostly luck.
size_t best_stage(std::span<const double> means) {
  return std::ranges::min(index_range(0, means.size()), {}, [&](size_t s) {
    return means[s > 0 ? s - 1 : s] + 4 * means[s] + means[std::min(s + 1, means.size() - 1)];
  });
}

}  // namespace

Trials::Trials(const PreparedFolds& folds, const TuneOptions& options)
    : folds_(folds), options_(options) {
  const Dataset& data = folds.hindsight().data();
  for (const Fold& split : folds.plan().splits) {
    auto& starts = starts_.emplace_back(1);
    for (const size_t i : split.validation) {
      starts.push_back(starts.back() + data.row_count(i) * data.targets());
    }
  }
  for (const auto& viewpoint : folds.plan().viewpoints) {
    std::vector<size_t> decisions;
    for (const auto& part : viewpoint.chosen_on) {
      decisions.insert(decisions.end(), part.decisions.begin(), part.decisions.end());
    }
    chosen_on_.push_back(folds.held_out(std::move(decisions)));
  }
}

Matrix<double> Trials::values(std::span<const float> predictions) const {
  const size_t targets = folds_.centres().size();
  Matrix<double> result(predictions.size() / targets, targets,
                        {predictions.begin(), predictions.end()});
  add_to_rows(result, folds_.centres());
  return result;
}

std::vector<size_t> Trials::splits_of(size_t viewpoint) const {
  std::vector<size_t> splits;
  const auto& own = folds_.plan().viewpoints[viewpoint];
  for (const Parts* parts : {&own.chosen_on, &own.judged_on}) {
    for (const auto& part : *parts) {
      splits.insert(splits.end(), part.splits.begin(), part.splits.end());
    }
  }
  return splits;
}

size_t Trials::count_stages(const JobResult& result, size_t split) const {
  const size_t stages = result.predictions.size() / starts_[split].back();
  require(result.scores.empty() ||
              (stages > 0 && result.scores.size() == 1 + stages * (starts_[split].size() - 1)),
          "a job's result is not of this search");
  return stages;
}

std::vector<float> Trials::gather(const Results& results, const Parts& parts, size_t stage) const {
  std::vector<float> all;
  for (const auto& part : parts) {
    const size_t first = all.size();
    const float share = 1 / static_cast<float>(part.splits.size());
    for (const size_t split : part.splits) {
      const auto& starts = starts_[split];
      const float* from = &results[split].predictions[stage * starts.back()];
      size_t to = first;
      for (size_t k = 0; const size_t i : part.decisions) {
        k = place_in(folds_.plan().splits[split], i, k);
        all.resize(std::max(all.size(), to + starts[k + 1] - starts[k]));
        for (size_t j = starts[k]; j < starts[k + 1]; ++j) all[to++] += share * from[j];
      }
    }
  }
  return all;
}

// A single model's come with its job, which may have run elsewhere. An average's are solved here.
std::vector<std::vector<double>> Trials::scores(const Results& results, size_t viewpoint,
                                                size_t stages) const {
  const Parts& parts = folds_.plan().viewpoints[viewpoint].chosen_on;
  if (std::ranges::any_of(parts, [](auto& part) { return part.splits.size() > 1; })) {
    std::vector<Matrix<double>> predictions;
    for (size_t s = 0; s < stages; ++s) predictions.push_back(values(gather(results, parts, s)));
    return chosen_on(viewpoint).scores(predictions);
  }
  std::vector<std::vector<double>> series(stages);
  for (const auto& part : parts) {
    const Fold& split = folds_.plan().splits[part.splits[0]];
    for (size_t k = 0; const size_t i : part.decisions) {
      k = place_in(split, i, k);
      const double* score = &results[part.splits[0]].scores[1 + k];
      for (size_t s = 0; s < stages; ++s) series[s].push_back(score[s * split.validation.size()]);
    }
  }
  return series;
}

// Few decisions say little by their regret, which may even be 0 at several stages. So a stage's
// squared error counts too, as much as the regret of some more decisions would.
void Trials::add_squared_errors(const Results& results, size_t viewpoint,
                                std::vector<double>& merits) const {
  constexpr double kWorth = 100;
  const HeldOut& rows = chosen_on(viewpoint);
  std::vector<double> sums(merits.size());
  for (size_t s = 0; s < sums.size(); ++s) {
    const auto each = rows.relative_squares(
        gather(results, folds_.plan().viewpoints[viewpoint].chosen_on, s), centres());
    sums[s] = std::reduce(each.begin(), each.end());
  }
  const double squares = std::reduce(sums.begin(), sums.end());
  const double regrets = std::reduce(merits.begin(), merits.end());
  const double share = kWorth / static_cast<double>(rows.decisions().size());
  for (size_t s = 0; s < sums.size() && squares > 0; ++s) {
    merits[s] = (regrets > 0 ? merits[s] / regrets : 0) + share * sums[s] / squares;
  }
}

std::optional<Outcome> Trials::outcome(const Candidate& candidate, const Results& results,
                                       size_t viewpoint) const {
  // A learner that stops by itself has only the stages that every split reached.
  size_t stages = std::numeric_limits<size_t>::max();
  for (const size_t split : splits_of(viewpoint)) {
    stages = std::min(stages, count_stages(results[split], split));
  }
  if (stages == 0) return std::nullopt;
  auto series = scores(results, viewpoint, stages);
  std::vector<double> means;
  for (const auto& one : series) means.push_back(chosen_on(viewpoint).mean(one));
  auto merits = means;
  if (stages > 1 && candidate.consistent() && chosen_on(viewpoint).problem().linear()) {
    add_squared_errors(results, viewpoint, merits);
  }
  const size_t best = best_stage(merits);
  // An average takes out much of the random noise of fitting for longer, and keeps what that
  // learns.
  const bool further = options_.members > 1 && candidate.learner->doublings() > 0;
  const size_t stage = further ? std::min(best + 1, stages - 1) : best;

  const auto& own = folds_.plan().viewpoints[viewpoint];
  Outcome result{candidate,
                 std::move(series[stage]),
                 means[stage],
                 gather(results, own.chosen_on, stage),
                 gather(results, own.judged_on, stage),
                 best + 1 == stages};
  if (stages > 1) result.candidate.stage = static_cast<int>(stage);
  for (const JobResult& job : results) result.seconds += job.scores.empty() ? 0 : job.scores[0];
  return result;
}

// A batch holds every stage's predictions until it ends, so a large table takes smaller batches.
std::vector<Outcomes> Trials::run(const Wanted& wanted, double share, const std::stop_token& stop) {
  constexpr size_t kLabelsPerBatch = 1'500'000;
  const size_t each = 1 + kLabelsPerBatch / folds_.hindsight().data().labels.size();
  const size_t most = std::ranges::max(wanted, {}, &std::vector<Candidate>::size).size();
  std::vector<Outcomes> outcomes(wanted.size());
  for (size_t first = 0; first < most; first += each) {
    Wanted part(wanted.size());
    for (size_t v = 0; v < wanted.size(); ++v) {
      for (size_t k = first; k < std::min(first + each, wanted[v].size()); ++k) {
        part[v].push_back(wanted[v][k]);
      }
    }
    run_batch(part,
              share * static_cast<double>(std::min(each, most - first)) / static_cast<double>(most),
              stop, outcomes);
  }
  if (most == 0) progress_.done += share;
  return outcomes;
}

void Trials::run_batch(const Wanted& wanted, double share, const std::stop_token& stop,
                       std::vector<Outcomes>& outcomes) {
  std::vector<Candidate> candidates;
  const auto number_of = [&](const Candidate& candidate) -> size_t {
    return std::ranges::find(candidates, candidate) - candidates.begin();
  };
  // Split by split, so that few of them have their features in memory at a time.
  std::set<std::pair<size_t, size_t>> needed;
  std::vector<std::pair<size_t, size_t>> asked;  // Each viewpoint's candidates, the last's first.
  for (size_t v = wanted.size(); v-- > 0;) {
    for (const Candidate& candidate : wanted[v]) {
      const size_t c = asked.emplace_back(v, number_of(candidate)).second;
      if (c == candidates.size()) candidates.push_back(candidate);
      for (const size_t split : splits_of(v)) needed.emplace(split, c);
    }
  }
  std::vector<Job> jobs;
  std::vector<size_t> unfinished(starts_.size());
  for (const auto& [split, c] : needed) {
    jobs.push_back({candidates[c], split});
    ++unfinished[split];
  }

  std::vector results(candidates.size(), Results(starts_.size()));
  std::mutex mutex;
  const auto compute = [&](size_t j) { return folds_.run(jobs[j], stop); };
  const auto accept = [&](size_t j, const JobResult& result) {
    if (result.scores.empty()) return;
    const std::scoped_lock lock(mutex);
    results[number_of(jobs[j].candidate)][jobs[j].split] = result;
    if (--unfinished[jobs[j].split] == 0) folds_.release(jobs[j].split);
    progress_.done += share / static_cast<double>(jobs.size());
    if (options_.progress) options_.progress(progress_);
  };
  // A batch that nothing may stop is the last resort after the time has run out.
  dispatch(stop.stop_possible() ? options_.dispatcher : nullptr,
           {jobs.size(), jobs, compute, accept, stop});
  require_wanted(options_);

  std::vector<std::optional<Outcome>> found(asked.size());
  run_jobs(asked.size(), [&](size_t k) {
    found[k] = outcome(candidates[asked[k].second], results[asked[k].second], asked[k].first);
  });
  for (size_t k = 0; k < asked.size(); ++k) {
    if (auto& one = found[k]) outcomes[asked[k].first].push_back(std::move(*one));
  }
  for (const Outcome& one : outcomes.back()) {
    if (folds_.by_regret()) progress_.best_regret = std::min(progress_.best_regret, one.mean);
  }
}

}  // namespace pllf
