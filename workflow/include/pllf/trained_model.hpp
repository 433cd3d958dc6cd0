#pragma once

#include <optional>

#include "pllf/importance.hpp"
#include "pllf/summary.hpp"

namespace pllf {

/// What a search or a refit ends with.
struct TrainedModel {
  /// Writes the folder, and then removes the resume record that it no longer needs.
  void save(const std::filesystem::path& folder) const;
  /// The figures behind the summary.
  nlohmann::json evidence() const;
  /// The gist of those, as `tune --json` prints it.
  nlohmann::json result() const;
  /// None if no regret was measured.
  std::vector<Baseline> baselines() const;

  SavedModel model;
  ModelExtras extras;
  std::string job;      ///< What was understood, in plain words.
  std::string summary;  ///< That, and what was found.
  /// The evidence: that of the default search, that of the paper's method, or none after a refit.
  std::optional<TuneSummary> searched = {};
  std::optional<PaperResult> evolved = {};
  Importance importance = {};
  std::filesystem::path resume_record = {};
};

/// The start of one, without its evidence. The summary has the `validation` and then the `results`.
TrainedModel trained_model(const TrainingTable& training, const Predictor& predictor,
                           ModelExtras extras, const std::string& validation,
                           const std::string& results);

}  // namespace pllf
