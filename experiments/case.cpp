#include "case.hpp"

#include <nlohmann/json.hpp>

#include "pllf/files.hpp"
#include "pllf/parameters.hpp"

namespace pllf::experiments {

Case::Options::Options(const std::filesystem::path& folder) {
  const auto given = nlohmann::json::parse(read_file(folder / "case.json")).at("options");
  for (const auto& item : given.items()) {
    const std::string text =
        item.value().is_string() ? item.value().get<std::string>() : item.value().dump();
    if (item.key() == "targets") {
      layout.targets = {text};
    } else if (item.key() == "group" || item.key() == "item") {
      (item.key() == "group" ? layout.group : layout.item) = text;
    } else {
      const ProblemOption* option = find_problem_option(item.key());
      const bool file = option != nullptr && option->is_file();
      spec.options[item.key()] = file ? (folder / text).string() : text;
    }
  }
}

Case::Case(const std::filesystem::path& folder)
    : name(std::filesystem::canonical(folder).filename()),
      options_(folder),
      training_table_(folder / "train.csv", options_.layout.targets),
      test_table_(folder / "test.csv", options_.layout.targets),
      schema_(Schema::fit(training_table_, options_.layout, options_.spec.possible_columns())),
      training_(schema_.read(training_table_, Schema::Use::training)),
      test_(schema_.read(test_table_, Schema::Use::evaluating)),
      posed_(options_.spec, schema_, training_table_, training_) {
  const TableProblem fills_known_data(options_.spec, schema_, test_table_, test_);
}

TableProblem Case::scaled(const std::string& option, double factor) {
  ProblemSpec spec = options_.spec;
  require(spec.options.contains(option), name, " has no option ", option);
  spec.options[option] = to_text(factor * std::stod(spec.options[option]));
  return {spec, schema_, test_table_, test_};
}

}  // namespace pllf::experiments
