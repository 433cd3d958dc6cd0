#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>

#include "pllf/features.hpp"
#include "pllf/objective.hpp"
#include "pllf/parameters.hpp"

namespace pllf {

/// A fitted function from features to predictions. Safe to share among threads.
class Model {
 public:
  virtual ~Model() = default;

  /// [rows, targets]. A model that was fitted from starting predictions gives what to add to them.
  virtual Matrix<double> predict(const Features& features) const = 0;

  /// Writes one file, `stem` with an extension of the model's own, and returns its path.
  virtual std::filesystem::path save(const std::filesystem::path& stem) const;
};

struct FitOptions {
  std::uint64_t seed = 0;
  /// Row-major predictions that the model adds to. Empty for none.
  std::span<const double> start = {};
  /// Ends the fit early, with the model as it stands.
  std::stop_token stop = {};
  /// Shown the model at each stage of rising capacity (less shrinkage, more rounds or epochs), the
  /// last included. Returning false ends the fit with that model. The stages are the same for any
  /// data, so one that did well on validation can be fitted again on all rows.
  std::function<bool(const Model&)> checkpoint = {};
  /// How many such fits the caller will average. A learner that is itself an average then needs
  /// only its share of the members.
  size_t averaged = 1;
};

/// Where a fit begins. Learners work in these units, so that the labels' own do not matter.
struct StartingPoint {
  /// Throws `Error` unless the features, labels and starting predictions belong together.
  StartingPoint(const Features& features, const Objective& objective, const FitOptions& options);

  std::vector<double> constant;  ///< Per target: the best constant under the objective.
  Matrix<double> predictions;    ///< The starting predictions plus that constant.
  std::vector<double> unit;      ///< Per target: the mean absolute residual of those, above 0.
};

/// Whether `step` of `steps`, counted from 1, is a checkpoint: 1, 2, 4, 8, ..., and the last.
bool is_checkpoint(int step, int steps);

/// For a learner with this many stages, each twice as long as the last: the step that ends `stage`.
size_t end_of_stage(size_t stage, size_t stages, size_t steps);

/// A way to fit models under any objective. `fit` is called from several threads at once, and its
/// result depends on its arguments alone.
class Learner {
 public:
  virtual ~Learner() = default;

  virtual std::unique_ptr<Model> fit(const Features& features, const Objective& objective,
                                     const FitOptions& options = {}) const = 0;

  /// Whether its models split on thresholds, as trees do, and so need no indicator per number.
  virtual bool splits() const { return false; }
  /// How many stages it has if each takes twice as long as the last, or else 0. A search then goes
  /// on to the last ones only where they promise more.
  virtual int doublings() const { return 0; }

  /// If not, a search gives it only `SquaredError`.
  virtual bool takes_any_loss() const { return true; }
  /// If not, a search gives it the features as they are, and derives none for it.
  virtual bool takes_any_features() const { return true; }

  virtual std::string name() const { return "custom"; }
  /// What a summary calls its models.
  virtual std::string title() const { return name(); }
  virtual Parameters parameters() const { return {}; }
  /// Reads what one of its models saved.
  virtual std::unique_ptr<Model> load(const std::filesystem::path& file) const;
};

}  // namespace pllf
