#pragma once

#include <functional>

#include "pllf/job_options.hpp"
#include "pllf/measures.hpp"
#include "pllf/model_folder.hpp"
#include "pllf/validation.hpp"

namespace pllf {

/// What `evaluate` found.
struct Evaluation {
  nlohmann::ordered_json to_json() const;
  std::string summary() const;

  Measures ours;
  std::optional<Measures> baseline;
  Comparison paired;          ///< If there is a baseline.
  std::string weight_column;  ///< The model's, if it has one.
  bool weighted = false;      ///< Whether the table has it too.
};

/// A saved model at work on a file, which it reads a part at a time.
class ModelOnFile {
 public:
  using Note = std::function<void(const std::string&)>;

  /// Of the options, the spelling and the changes to the problem count. `note` gets each column's
  /// first notice.
  ModelOnFile(std::filesystem::path folder, std::filesystem::path table, JobOptions options,
              Note note);

  /// These do their work as they are written, so this must outlive them.
  TableParts predictions() const;
  TableParts decisions() const;
  /// Throws `Error` if the file is one that this reads.
  void require_no_input(const std::filesystem::path& out) const;

  /// `baseline` holds other predictions for the same rows, or is empty.
  Evaluation evaluate(const std::filesystem::path& baseline = {}) const;

 private:
  void read(Schema::Use use, BareRows bare_rows,
            const std::function<void(const Table&, DecisionRows&)>& take) const;

  std::filesystem::path folder_, table_;
  JobOptions options_;
  Note note_;
  SavedModel model_;
  ProblemSpec problem_;
};

}  // namespace pllf
