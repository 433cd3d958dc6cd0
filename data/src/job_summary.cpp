#include "pllf/job_summary.hpp"

#include <iomanip>
#include <ranges>

#include "item_list.hpp"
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
  std::string text;
  for (size_t k = 0; k < words.size(); ++k) {
    text += concat(k == 0 ? "" : k + 1 < words.size() ? ", " : " and ", words[k]);
  }
  return text;
}

std::string in_quotes(std::string_view name) { return concat('"', name, '"'); }

std::string value_words(const std::string& text) {
  double number = 0;
  return from_text(trim(text), number) ? concat(std::setprecision(12), number)
                                       : concat("the row's ", in_quotes(text));
}

std::string list_words(const History& history, const std::string& option) {
  const auto& text = history.spec.options.at(option);
  const ItemList list(option, text);
  if (list.names.empty()) return value_words(text);
  std::vector<std::string> each = list.of(history.schema.items);
  for (size_t k = 0; k < each.size(); ++k)
    each[k] = value_words(each[k]) + " for " + history.schema.items[k];
  return listed(each, 10);
}

// What one decision does, and a line on its costs or limits if it has any.
std::pair<std::string, std::string> problem_words(const History& history) {
  const auto& options = history.spec.options;
  const std::string& kind = options.at("problem");
  const auto value = [&](const char* option) { return value_words(options.at(option)); };
  const auto file = [&](const char* option) {
    return std::filesystem::path(options.at(option)).filename().string();
  };
  const char* best = history.problem->sign() < 0 ? "greatest" : "least";
  if (kind == "choice" && !history.schema.grouped() && history.schema.items.size() == 1) {
    return {concat("takes the first of two options if the target, which is its value less the "
                   "second's, is ",
                   history.problem->sign() < 0 ? "positive" : "negative"),
            {}};
  }
  if (kind == "choice") return {concat("takes the one item of ", best, " value"), {}};
  if (kind == "top-k")
    return {concat("takes the k items of ", best, " value"), "k is " + value("k")};
  if (kind == "knapsack") {
    return {"takes the items of most value that fit",
            concat("The capacity is ", value("capacity"), "; an item weighs ",
                   list_words(history, "weights"))};
  }
  if (kind == "newsvendor") {
    return {"orders a quantity of each item, whose demand is the target",
            concat("A unit too few costs ", list_words(history, "underage"),
                   "; a unit too many costs ", list_words(history, "overage"))};
  }
  if (kind == "portfolio") {
    return {"shares a budget among the items",
            concat("The risk under ", file("covariance"), " is at most ", value("risk"))};
  }
  if (kind == "shortest-path") {
    return {concat("takes a path of ", file("graph"), " from ", in_quotes(options.at("from")),
                   " to ", in_quotes(options.at("to"))),
            {}};
  }
  if (kind != "lp") return {"is made by your own solver", {}};
  std::vector<std::string> settings;
  for (const auto& [name, text] : history.spec.set)
    settings.push_back(in_quotes(name) + " to " + value_words(text));
  return {concat("solves ", file("lp"), " with the items' coefficients in its objective"),
          settings.empty() ? "" : "It sets " + listed(settings)};
}

std::string decision_lines(const History& history) {
  const Schema& schema = history.schema;
  const auto [action, terms] = problem_words(history);
  std::string text =
      concat(schema.targets.size() == 1 ? "Target: " : "Targets: ", listed(schema.targets, 40));
  if (schema.grouped())
    text += concat(", for each ", in_quotes(schema.layout.item), " of ", listed(schema.items, 8));
  return concat(text, ".\nOne decision is ",
                schema.grouped() ? "the rows of one " + in_quotes(schema.layout.group) : "one row",
                ". It ", action, ", to ",
                history.problem->sign() < 0 ? "maximise the gain" : "minimise the cost", ".\n",
                terms, terms.empty() ? "" : ".\n");
}

std::string feature_words(const FeatureCoding& coding) {
  using enum ColumnKind;
  std::string kind = coding.unit.empty() ? "" : "in " + coding.unit;
  if (coding.kind == category)
    kind = concat(coding.levels.size(), coding.levels.size() == 1 ? " category" : " categories");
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

std::string summarise_job(const History& history, std::span<const size_t> outliers,
                          const std::string& validation) {
  std::string text = decision_lines(history) + table_lines(history.schema, history.rows.data);
  for (const auto& warning : history.warnings) text += warning + '\n';
  for (const size_t decision : outliers) {
    text += concat(history.name_of(decision),
                   " has a target far beyond all others, so no model was fitted or chosen on it; "
                   "correct it if it is mistyped.\n");
  }
  return text + validation;
}

std::string summarise_folds(const History& history, const Choices& choices, size_t count) {
  const auto start = concat("Validation: ", count, " folds");
  const auto column = in_quotes(history.date_column);
  if (!choices.options.folds.empty()) return start + " of your own.\n";
  if (history.rows.in_time_order) {
    return concat(start, " in the order of ", column, ", each judged by a model of earlier times",
                  choices.gap > 0 ? concat(" but the last ", choices.gap) : "", ".\n");
  }
  if (history.date_column.empty())
    return start + " of adjacent decisions, each judged by a model of the others.\n";
  return concat(start, " that keep the rows of one date in ", column,
                " together; --time would judge each by earlier dates alone.\n");
}

std::string summarise_paper_splits(const History& history) {
  return concat("Validation: fitted on the first 56% of the decisions and chosen on the next 24%",
                history.date_column.empty()
                    ? ""
                    : concat(", in the order of ", in_quotes(history.date_column),
                             " and with no date parted"),
                ".\n");
}

}  // namespace pllf
