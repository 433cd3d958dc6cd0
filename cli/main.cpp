#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "commands.hpp"
#include "pllf/names.hpp"
#include "pllf/validation.hpp"

namespace pllf::cli {
namespace {

constexpr auto kExamples = R"(Examples:
  pllf tune train.csv --targets 'time_*' --problem choice --out model
  pllf predict model new.csv --out predictions.csv
  pllf decide model new.csv --out decisions.csv
  pllf evaluate model test.csv --baseline my_predictions.csv)";

constexpr auto kTuneExamples = R"(Examples:
  pllf tune trips.csv --targets 'time_*' --problem choice --out model
  pllf tune sales.csv --targets sold --group day --item product --time day \
    --problem newsvendor --underage margin --overage waste --out model
  pllf tune prices.csv --targets price --group day --item hour \
    --problem lp --lp battery.lp --out model
  pllf tune this_year.csv --recipe model --out model)";

// CLI11 would report what a mistyped word leaves missing, and not the word itself.
void require_known_words(CLI::App& app, std::span<char*> words) {
  if (words.empty() || words[0][0] == '-') return;
  std::vector<std::string> names;
  for (const auto* command : app.get_subcommands(nullptr)) names.push_back(command->get_name());
  require(std::ranges::count(names, words[0]) > 0, "there is no command \"", words[0], '"',
          suggest(names, words[0]));
  names.clear();
  for (const auto* option : app.get_subcommand(words[0])->get_options()) {
    for (const auto& name : option->get_lnames()) names.push_back("--" + name);
  }
  for (const std::string_view word : words.subspan(1)) {
    if (word == "--") return;
    const auto name = word.substr(0, word.find('='));
    if (!name.starts_with("--") || std::ranges::count(names, name) > 0) continue;
    const auto near = nearest(names, name);
    fail(words[0], " has no option ", name,
         near ? concat("; did you mean ", *near, '?') : concat("; see pllf ", words[0], " --help"));
  }
}

// As from a shell variable that was never set, which must not pass for leaving the option out.
std::string not_empty(const std::string& path) { return path.empty() ? "the name is empty" : ""; }

void add_common_options(CLI::App& command, Arguments& arguments) {
  command.add_option("table", arguments.table, "CSV, TSV, gzipped or Parquet file")->required();
  command.add_option("--threads", arguments.threads, "Threads to use (default: all cores)")
      ->check(CLI::Range(0, 4096).description(""));
  command
      .add_option("--decimal", arguments.spelling.decimal,
                  "Decimal mark, where a file is ambiguous")
      ->check(CLI::IsMember({".", ","}).description(""))
      ->type_name("MARK");
  command.add_option("--date-format", arguments.spelling.date_format,
                     "Such as %d/%m/%Y, where a file is ambiguous");
}

void add_problem_options(CLI::App& command, ProblemSpec& spec, const std::string& group) {
  const auto add = [&](const std::string& name, const char* type, const char* help) {
    return command
        .add_option_function<std::string>(
            "--" + name, [&spec, name](auto& value) { spec.options[name] = value; }, help)
        ->type_name(type)
        ->group(group);
  };
  add("problem", "NAME", "choice, top-k, shortest-path, knapsack, newsvendor, portfolio or lp")
      ->check(CLI::IsMember(
                  {"choice", "top-k", "shortest-path", "knapsack", "newsvendor", "portfolio", "lp"})
                  .description(""));
  command
      .add_flag_callback(
          "--maximize", [&spec] { spec.options["maximize"] = "true"; },
          "choice, top-k: the targets are gains")
      ->group(group);
  add("k", "N|COLUMN", "top-k: how many items to take");
  add("graph", "FILE", "shortest-path: the edges, as name,from,to");
  add("from", "NODE|COLUMN", "shortest-path: the origin");
  add("to", "NODE|COLUMN", "shortest-path: the destination");
  add("weights", "LIST|COLUMN", "knapsack: the items' weights");
  add("capacity", "N|COLUMN", "knapsack: the most weight");
  add("underage", "LIST|COLUMN", "newsvendor: the cost of a unit too few");
  add("overage", "LIST|COLUMN", "newsvendor: the cost of a unit too many");
  add("covariance", "FILE", "portfolio: a square matrix with the items as its header");
  add("risk", "N|COLUMN", "portfolio: the largest standard deviation");
  add("lp", "FILE", "lp: an .lp or .mps file whose variables include the items");
  const auto set = [&spec](const std::vector<std::string>& pairs) {
    for (const auto& pair : pairs) {
      const size_t equals = pair.find('=');
      require(equals != std::string::npos, "--set takes NAME=COLUMN or NAME=NUMBER, not \"", pair,
              '"');
      const auto name = pair.substr(0, equals);
      require(spec.set.emplace(name, pair.substr(equals + 1)).second, "--set names \"", name,
              "\" twice");
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--set", set, "lp: a row's right-hand side or a variable's value; repeats")
      ->type_name("NAME=COLUMN")
      ->allow_extra_args(false)
      ->group(group);
}

void add_tune_options(CLI::App& command, Arguments& arguments) {
  command.footer(kTuneExamples);
  command.add_option("--out", arguments.out, "The model folder to write")
      ->required()
      ->check(not_empty)
      ->type_name("FOLDER");
  const auto role = [&](const char* name, auto& value, const char* type, const char* help) {
    // One value each time, since CLI11 would take the glob [a-e] for a list.
    const auto store = [&value, name](const std::string& text) {
      require(!text.empty(), name, " is given an empty name");
      if constexpr (requires { value.emplace_back(); }) {
        value.push_back(text);
      } else {
        require(value.empty(), name, " is given twice, but takes one column or pattern");
        value = text;
      }
    };
    command.add_option_function<std::string>(name, store, help)
        ->trigger_on_parse()
        ->type_name(type)
        ->group("Columns");
  };
  Layout& layout = arguments.layout;
  role("--targets", layout.targets, "GLOB", "The columns to predict; repeats");
  role("--ignore", layout.ignore, "GLOB", "Columns to leave out; repeats");
  role("--keep", layout.keep, "GLOB",
       "Columns to have as features, which would be left out; repeats");
  role("--categorical", layout.categorical, "GLOB",
       "Columns whose numbers are only names; repeats");
  role("--group", layout.group, "COLUMN", "Long table: which rows form a decision");
  role("--item", layout.item, "COLUMN", "Long table: the item's name");
  role("--time", layout.time, "COLUMN", "Orders the decisions, and makes validation forward-only");
  role("--sample-weight", layout.sample_weight, "COLUMN", "How much each row counts");
  role("--residual-scale", layout.residual_scale, "COLUMN",
       "Stretches the loss's breakpoints per row");
  role("--under-weight", layout.under_weight, "GLOB",
       "Multiplies the loss of predicting too little");
  role("--over-weight", layout.over_weight, "GLOB", "Multiplies the loss of predicting too much");
  add_problem_options(command, arguments.problem, "Problem");

  const auto* const group = "Search";
  auto* recipe = command
                     .add_option("--recipe", arguments.recipe,
                                 "Refit this model folder or recipe.json, with no search")
                     ->check(not_empty)
                     ->type_name("PATH")
                     ->group(group);
  for (auto* option :
       {command.add_option("--model", arguments.choices.model, "The learner")
            ->check(CLI::IsMember({"auto", "linear", "xgboost", "mlp"}))
            ->type_name(""),
        command
            .add_option("--method", arguments.choices.method,
                        "The default search, or the paper's GA")
            ->check(CLI::IsMember({"auto", "paper"}))
            ->type_name(""),
        command
            .add_option("--loss", arguments.choices.loss,
                        "auto, pllf, margin, spo+, spo+report, perturbed, quantile, squared, "
                        "absolute or a JSON file")
            ->type_name("NAME"),
        command
            .add_option("--time-limit", arguments.choices.options.time_limit,
                        "Return the best so far after this long")
            ->check(CLI::Range(1e-9, 1e9).description(""))
            ->type_name("SECONDS"),
        command
            .add_option("--gap", arguments.choices.gap,
                        "With --time: times to skip between fitting and validation")
            ->check(CLI::Range(0, 1000000000).description(""))
            ->type_name("N"),

        command.add_flag("--verbose", arguments.verbose, "List every candidate")}) {
    option->group(group)->excludes(recipe);
  }
  command.add_flag("--single", arguments.choices.single, "Make one model that runs without pllf")
      ->group(group);
  command.add_option("--device", arguments.choices.device, "Where the MLP and XGBoost train")
      ->check(CLI::IsMember({"cpu", "cuda"}))
      ->type_name("")
      ->group(group);
  command.add_option("--seed", arguments.seed, "The same seed gives the same model (default: 0)")
      ->type_name("N")
      ->group(group);
}

int run(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Train predictors for the decision that they feed.", "pllf");
  app.set_version_flag("--version", PLLF_VERSION);
  app.require_subcommand(1);
  app.footer(kExamples);
  app.get_formatter()->enable_footer_formatting(false);

  void (*chosen)(const Arguments&) = nullptr;
  const auto add = [&](const char* name, const char* help,
                       void (*work)(const Arguments&)) -> CLI::App& {
    CLI::App& command =
        *app.add_subcommand(name, help)->callback([&chosen, work] { chosen = work; });
    if (work != tune) {
      command.add_option("model", arguments.folder, "A folder that pllf tune wrote")->required();
    }
    add_common_options(command, arguments);
    if (work == predict || work == decide) {
      auto* out = command
                      .add_option("--out", arguments.out,
                                  "The CSV file to write (default: standard output)")
                      ->check(not_empty)
                      ->type_name("FILE");
      command
          .add_flag("--force", arguments.force, "Replace that file even if it holds something else")
          ->needs(out);
    }
    if (work == decide || work == evaluate) {
      add_problem_options(command, arguments.problem, "Changes to the model's problem");
    }
    return command;
  };
  add_tune_options(add("tune", "Find and fit the model with the least regret", tune), arguments);
  add("predict", "Write the values to hand to the decision problem", predict);
  add("decide", "Write the decisions", decide);
  CLI::App& evaluation =
      add("evaluate", "Measure regret on a table that has the targets", evaluate);
  evaluation
      .add_option("--baseline", arguments.baseline,
                  "Other predictions for the same rows, to compare with")
      ->check(not_empty)
      ->type_name("FILE");
  evaluation.add_flag("--json", arguments.json, "Write JSON");

  require_known_words(app, std::span(argv, argc).subspan(1));
  CLI11_PARSE(app, argc, argv);
  with_threads(arguments.threads, [&] { chosen(arguments); });
  require(std::cout.flush().good(), "cannot write to standard output");
  return 0;
}

}  // namespace
}  // namespace pllf::cli

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // So that a limit on file size is an error like a full disk.
  try {
    return pllf::cli::run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::cerr << "pllf: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "pllf: " << error.what() << '\n';
  }
  return 1;
}
