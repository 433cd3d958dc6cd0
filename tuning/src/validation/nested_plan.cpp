#include "validation/nested_plan.hpp"

#include <array>
#include <iterator>
#include <set>

namespace pllf {
namespace {

using Decisions = std::vector<size_t>;

Decisions in_both(const Decisions& a, const Decisions& b) {
  Decisions result;
  std::ranges::set_intersection(a, b, std::back_inserter(result));
  return result;
}

Decisions in_either(const Decisions& a, const Decisions& b) {
  Decisions result;
  std::ranges::set_union(a, b, std::back_inserter(result));
  return result;
}

// Its neighbours and those opposite, so that the fits grow with the folds and not with their pairs.
std::set<size_t> partners_of(size_t k, size_t count) {
  return {(k + 1) % count, (k + count - 1) % count, (k + count / 2) % count,
          (k + count - count / 2) % count};
}

// The earlier two thirds of some decisions, and the rest.
std::vector<Decisions> cut_in_two(const Dataset& data, Decisions decisions) {
  if (!data.dates.empty()) {
    std::ranges::stable_sort(decisions, {}, [&](size_t i) { return data.dates[i]; });
  }
  auto runs = cut_between_dates(data, decisions, std::array{2 * decisions.size() / 3});
  for (auto& run : runs) std::ranges::sort(run);
  return runs;
}

}  // namespace

NestedPlan::Part NestedPlan::add(const Decisions& training, Decisions validation) {
  const auto place =
      static_cast<size_t>(std::ranges::find(splits, training, &Fold::training) - splits.begin());
  if (place == splits.size()) splits.push_back({training, {}});
  splits[place].validation = in_either(splits[place].validation, validation);
  return {std::move(validation), {place}};
}

NestedPlan::NestedPlan(const Dataset& data, std::vector<Fold> folds, const Teaches& teaches) {
  const auto usable = [&](const Decisions& training) {
    return training.size() >= 2 && teaches(training);
  };
  std::erase_if(
      folds, [&](const Fold& fold) { return !usable(fold.training) || fold.validation.empty(); });
  require(folds.size() >= 2,
          "a target is missing from nearly all the rows that validation would fit on; leave that "
          "target out, or give it more labels");
  std::vector<Decisions> judged;  // In the given order, which is that of time.
  for (Fold& fold : folds) {
    judged.push_back(fold.validation);
    std::ranges::sort(fold.training);
    std::ranges::sort(fold.validation);
  }

  constexpr size_t kEnoughToAverage = 3;
  Viewpoint whole;
  averaged = kEnoughToAverage;
  for (size_t k = 0; k < folds.size(); ++k) {
    const Fold& fold = folds[k];
    Viewpoint& own = viewpoints.emplace_back();
    std::vector<Decisions> trainings;
    Decisions covered;
    for (const size_t j : partners_of(k, folds.size())) {
      const auto training = in_both(fold.training, folds[j].training);
      auto validation = judged[j];
      std::erase_if(validation,
                    [&](size_t i) { return !std::ranges::binary_search(fold.training, i); });
      if (validation.empty() || !usable(training)) continue;
      own.chosen_on.push_back(
          {validation, add(training, in_both(fold.training, folds[j].validation)).splits});
      covered = in_either(covered, trainings.emplace_back(training));
    }
    if (own.chosen_on.empty()) {  // As for the first of forward folds.
      const auto runs = cut_in_two(data, fold.training);
      if (runs.size() == 2 && usable(runs[0])) own.chosen_on.push_back(add(runs[0], runs[1]));
    }

    if (trainings.size() < kEnoughToAverage || covered != fold.training) {
      trainings = {fold.training};
    }
    Part part{judged[k], {}};
    for (const auto& training : trainings) {
      part.splits.push_back(add(training, fold.validation).splits[0]);
    }
    averaged = std::min(averaged, part.splits.size());
    own.judged_on = {part};
    whole.chosen_on.push_back(part);
  }
  viewpoints.push_back(whole);
}

}  // namespace pllf
