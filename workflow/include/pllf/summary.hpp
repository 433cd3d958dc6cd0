#pragma once

#include <string>

#include "pllf/paper.hpp"
#include "pllf/tune.hpp"

/// Results in plain words.
namespace pllf {

/// What a model was compared with.
struct Baseline {
  std::string name;
  Comparison comparison;
  std::string verdict;
  bool beaten;  ///< Whether that claims a gain.
};
std::vector<Baseline> baselines(const PaperResult& result);
std::vector<Baseline> baselines(const TuneSummary& summary);

/// Such as "1 row" and "2 rows".
std::string counted(size_t count, const char* noun);
/// To four significant digits, or to the unit if it is larger than that.
std::string figure(double value);
/// What a paired gain over a baseline's regret amounts to, with its interval.
std::string verdict(const Comparison& comparison);

/// Each member, after its share of the average.
std::vector<std::string> weighted_members(const Predictor& predictor);
std::string summarise_models(const Predictor& predictor);
std::string summarise(const PaperResult& result);
std::string summarise(const TuneSummary& summary);
std::string list_candidates(const TuneSummary& summary);

}  // namespace pllf
