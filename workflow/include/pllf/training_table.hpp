#pragma once

#include <memory>
#include <string>

#include "pllf/job_options.hpp"
#include "pllf/model_folder.hpp"

namespace pllf {

/// A table, coded and with its problem bound to it. It keeps little of the table itself.
struct TrainingTable {
  /// A `custom` problem takes the place of the options' own. Their roles and their problem are
  /// changes to those of the `recipe`, if there is one.
  TrainingTable(const Table& table, const JobOptions& options,
                std::shared_ptr<const Problem> custom = nullptr,
                const RecipeFile* recipe = nullptr);
  /// The same of a file.
  static TrainingTable read(const std::filesystem::path& file, const JobOptions& options,
                            const RecipeFile* recipe = nullptr);

  /// The file's name without its folder.
  std::string title() const;

  /// A decision's row in the table, and its group's name if it has one.
  std::string name_of(size_t decision) const;

  /// Per target, its labels that have some weight.
  std::vector<size_t> label_counts() const;

  ProblemSpec spec;
  Schema schema;
  DecisionRows rows;
  std::shared_ptr<const Problem> problem;
  FittedCosts costs;
  std::string date_column;  ///< Where `rows.data.dates` are from, if there are any.
  /// Whether the targets were named in another order than the table's, which is the one they keep.
  bool reordered = false;
  std::vector<std::string> warnings;

 private:
  Table names_;
};

}  // namespace pllf
