#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "pllf/learners.hpp"
#include "pllf/loss_kinds.hpp"
#include "pllf/problem_spec.hpp"

namespace pllf {

/// What the front ends, the checks and the resume record know about an option.
struct OptionInfo {
  /// Each use includes those before it.
  enum class Use : unsigned char { searching, refitting, applying };

  std::string name;   ///< The command has it with dashes.
  std::string takes;  ///< For the help, such as N or COLUMN.
  std::string help;
  std::vector<std::string> choices = {};
  Use widest_use = Use::searching;
  bool steers = true;  ///< Whether it changes what a fit gives, so that a resume record must match.
  std::string python_name = name;  ///< Empty if Python has it as an argument of `fit`.
  std::string group = "Search";
};

/// All that a user asks of a job. The command, Python, a cluster's workers and the resume record
/// each get their options from `fields`, so a new one needs only its member and its line there.
struct JobOptions {
  /// Calls `visit(OptionInfo, member)` for each option but the problem's.
  static void fields(auto& self, auto visit) {
    using enum OptionInfo::Use;
    using Info = OptionInfo;
    ColumnRoles::fields([&](const std::string& name, auto takes, auto help, auto member) {
      const bool argument = name == "targets" || name == "sample_weight";
      visit(Info{name, takes, help, {}, refitting, true, argument ? "" : name, "Columns"},
            self.roles.*member);
    });
    auto models = learner_names();
    models.insert(models.begin(), "auto");
    visit(Info{"model", "NAME", "The learner", models}, self.model);
    visit(Info{"method", "NAME", "The default search, or the paper's GA", {"auto", "paper"}},
          self.method);
    visit(Info{"loss", "NAME", concat("auto, ", joined(loss_names(), ", "), " or a JSON file")},
          self.loss);
    visit(Info{"time_limit",
               "SECONDS",
               "Return the best so far after this long",
               {},
               searching,
               false},
          self.time_limit);
    visit(
        Info{"folds", "N", "How many folds to validate on (default: 4)", {}, searching, true, "cv"},
        self.folds);
    visit(Info{"gap", "N", "With --time: times to skip between fitting and validation"}, self.gap);
    visit(Info{"single", "", "Make one model that runs without pllf", {}, refitting}, self.single);
    visit(Info{"device", "NAME", "cpu, or cuda for the learners that can use a GPU", {}, refitting},
          self.device);
    visit(Info{"seed",
               "N",
               "The same seed gives the same model (default: 0)",
               {},
               refitting,
               true,
               "random_state"},
          self.seed);
    visit(Info{"threads",
               "N",
               "Threads to use (default: all cores)",
               {},
               applying,
               false,
               "n_jobs",
               "Options"},
          self.threads);
    visit(Info{"decimal",
               "MARK",
               "Decimal mark, where a table is ambiguous",
               {".", ","},
               applying,
               true,
               "decimal",
               "Options"},
          self.decimal);
    visit(Info{"date_format",
               "FORMAT",
               "Such as %d/%m/%Y, where a table is ambiguous",
               {},
               applying,
               true,
               "date_format",
               "Options"},
          self.date_format);
  }

  /// With the problem's files by their names alone.
  nlohmann::json to_json() const;
  /// What it leaves out keeps its default. Throws `Error` as `validate` does.
  static JobOptions from_json(const nlohmann::json& saved);
  /// Throws `Error` for a value that its option does not take.
  void validate() const;

  Spelling spelling() const { return {decimal.empty() ? '\0' : decimal[0], date_format}; }
  int thread_count() const { return static_cast<int>(std::min<size_t>(threads, 4096)); }
  /// What `loss` and `given_loss` ask for. Empty for all that suit the problem.
  std::vector<LossChoice> losses() const;

  ColumnRoles roles = {};
  ProblemSpec problem = {};
  std::string model = "auto", method = "auto", loss = "auto";
  /// The parameters of learners of the name "own". They take the place of `model`, unless
  /// `own_beside` is set.
  std::vector<Parameters> own_learners = {};
  bool own_beside = false;
  std::optional<LossChoice> given_loss = {};  ///< In place of a file that holds it.
  std::optional<double> time_limit = {};
  std::optional<size_t> folds = {};
  size_t gap = 0;
  bool single = false;
  std::string device = "cpu";
  std::optional<std::uint64_t> seed = {};  ///< By default 0, or a recipe's own.
  size_t threads = 0;
  std::string decimal = {}, date_format = {};
};

/// As the command spells it.
std::string flag_of(const std::string& option);

}  // namespace pllf
