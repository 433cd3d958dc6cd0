#include "pllf/job_summary.hpp"

#include <iomanip>
#include <ranges>

#include "pllf/item_list.hpp"
#include "pllf/names.hpp"
#include "pllf/summary.hpp"

namespace pllf {
namespace {

// As "a, b and c". Of a long list, its start and its end.
std::string listed(std::vector<std::string> words, size_t most = 20) {
  constexpr size_t kLast = 3;
  if (words.size() > most + 1) {
    const auto first = words.begin() + static_cast<std::ptrdiff_t>(most - kLast);
    const auto hidden = concat("(", words.size() - most, " more)");
    words.insert(words.erase(first, words.end() - kLast), hidden);
  }
  return joined(words);
}

std::string in_quotes(std::string_view name) { return concat('"', name, '"'); }

std::string value_words(const std::string& text) {
  double number = 0;
  return from_text(trim(text), number) ? concat(std::setprecision(12), number)
                                       : concat("the row's ", in_quotes(text));
}

std::string list_words(const TrainingTable& training, const std::string& option) {
  const auto& text = training.spec.options.at(option);
  const ItemList list(option, text);
  if (list.names.empty()) return value_words(text);
  std::vector<std::string> each = list.of(training.schema.items);
  for (size_t k = 0; k < each.size(); ++k) {
    each[k] = value_words(each[k]) + " for " + training.schema.items[k];
  }
  return listed(each, 10);
}

// Empty if it was not given.
std::string option_words(const TrainingTable& training, const ProblemOption& option) {
  using enum ProblemOption::Type;
  const ProblemSpec& spec = training.spec;
  std::vector<std::string> each;
  for (const auto& [name, text] : spec.set) {
    each.push_back(in_quotes(name) + " to " + value_words(text));
  }
  if (option.type == settings) return listed(each);
  if (!spec.options.contains(option.name)) return {};
  const std::string& text = spec.options.at(option.name);
  if (option.is_file()) return std::filesystem::path(text).filename();
  if (option.type == per_item) return list_words(training, option.name);
  return option.type == node ? in_quotes(text) : value_words(text);
}

// A `ProblemKind`'s sentence with the values in their places, or nothing if one was not given.
std::string filled(std::string sentence, const TrainingTable& training) {
  for (size_t open = 0; (open = sentence.find('{', open)) != std::string::npos;) {
    const auto name = sentence.substr(open + 1, sentence.find('}', open) - open - 1);
    const ProblemOption* option = find_problem_option(name);
    const std::string words = option != nullptr              ? option_words(training, *option)
                              : training.problem->sign() < 0 ? "greatest"
                                                             : "least";
    if (words.empty()) return {};
    sentence.replace(open, name.size() + 2, words);
    open += words.size();
  }
  return sentence;
}

std::string decision_lines(const TrainingTable& training) {
  const Schema& schema = training.schema;
  const ProblemKind& kind = training.spec.kind();
  const bool lone = !schema.grouped() && schema.items.size() == 1 && !kind.lone_action.empty();
  const auto action = filled(lone ? kind.lone_action : kind.action, training);
  const auto terms = filled(kind.terms, training);
  std::string text =
      concat(schema.targets.size() == 1 ? "Target: " : "Targets: ", listed(schema.targets, 40));
  if (schema.grouped()) {
    text += concat(", for each ", in_quotes(schema.layout.item), " of ", listed(schema.items, 8));
  }
  return concat(text, ".\nOne decision is ",
                schema.grouped() ? "the rows of one " + in_quotes(schema.layout.group) : "one row",
                ". It ", action, ", to ",
                training.problem->sign() < 0 ? "maximise the gain" : "minimise the cost", ".\n",
                terms, terms.empty() ? "" : ".\n");
}

std::string feature_words(const FeatureCoding& coding) {
  using enum ColumnKind;
  std::string kind = coding.unit.empty() ? "" : "in " + coding.unit;
  if (coding.kind == category) {
    kind = concat(coding.levels.size(), coding.levels.size() == 1 ? " category" : " categories");
  }
  if (coding.kind == date) kind = "dates";
  if (coding.kind == clock) kind = "times of day";
  if (coding.kind == step) kind = "as a trend";
  if (coding.empty) kind = "empty";
  return kind.empty() ? coding.column : concat(coding.column, " (", kind, ')');
}

std::string table_lines(const Schema& schema, const Dataset& data) {
  std::vector<std::string> features;
  std::ranges::transform(schema.features, std::back_inserter(features), feature_words);
  std::string text = concat("Features: ", listed(features), ".\n");
  for (const auto& [column, effect] :
       {std::pair{schema.layout.sample_weight, "Each row counts as much as"},
        {schema.layout.under_weight, "The loss of predicting too little is multiplied by"},
        {schema.layout.over_weight, "The loss of predicting too much is multiplied by"},
        {schema.layout.residual_scale, "A piecewise loss's breakpoints are stretched by"}}) {
    if (!column.empty()) text += concat(effect, " its ", in_quotes(column), ".\n");
  }
  text += concat("Read ", counted(data.decisions(), "decision"), " with ",
                 counted(schema.items.size(), "item"), " and ",
                 counted(schema.features.size(), "feature column"), ".\n");
  const auto complete = static_cast<size_t>(std::ranges::count_if(
      index_range(0, data.decisions()), [&](size_t i) { return data.complete(i); }));
  if (complete < data.decisions()) {
    text +=
        concat(complete, " are complete, and regret is scored on those; ",
               data.decisions() - complete, " have empty targets and serve for fitting only.\n");
  }
  const auto leave_out = [&](const std::vector<std::string>& names, const char* reason) {
    for (const auto& name : names) {
      text += concat("Left out ", in_quotes(name), ", which ", reason, "; --keep would keep it.\n");
    }
  };
  leave_out(schema.left_out, "only numbers or names the rows");
  leave_out(schema.loss_columns, "shapes the loss and may follow from a target");
  return text;
}

}  // namespace

std::string summarise_job(const TrainingTable& training, std::span<const size_t> outliers,
                          const std::string& validation) {
  std::string text = decision_lines(training) + table_lines(training.schema, training.rows.data);
  for (const auto& warning : training.warnings) text += warning + '\n';
  for (const size_t decision : outliers) {
    text += concat(training.name_of(decision),
                   " has a target far beyond all others, so no model was fitted or chosen on it; "
                   "correct it if it is mistyped.\n");
  }
  return text + validation;
}

std::string summarise_folds(const TrainingTable& training, size_t count, size_t gap, bool given) {
  const auto start = concat("Validation: ", count, " folds");
  const auto column = in_quotes(training.date_column);
  if (given) return start + " of your own.\n";
  if (training.rows.in_time_order) {
    return concat(start, " in the order of ", column, ", each judged by a model of earlier times",
                  gap > 0 ? concat(" but the last ", gap) : "", ".\n");
  }
  if (training.date_column.empty()) {
    return start + " of adjacent decisions, each judged by a model of the others.\n";
  }
  return concat(start, " that keep the rows of one date in ", column,
                " together; --time would judge each by earlier dates alone.\n");
}

std::string summarise_paper_splits(const TrainingTable& training) {
  return concat("Validation: fitted on the first 56% of the decisions and chosen on the next 24%",
                training.date_column.empty()
                    ? ""
                    : concat(", in the order of ", in_quotes(training.date_column),
                             " and with no date parted"),
                ".\n");
}

}  // namespace pllf
