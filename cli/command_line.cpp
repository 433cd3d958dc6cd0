// The command's options and help, which follow from the tables of options and of problems.

#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "pllf/names.hpp"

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

// One value each time, since CLI11 would take the glob [a-e] for a list.
CLI::Option* add_text(CLI::App& command, const std::string& flag, const std::string& help,
                      bool repeats, const std::function<void(const std::string&)>& store) {
  const auto take = [=, seen = false](const std::string& text) mutable {
    require(!text.empty(), flag, " is given an empty name");
    require(!std::exchange(seen, true) || repeats, flag, " is given twice, but takes one value");
    store(text);
  };
  return command.add_option_function<std::string>(flag, take, help + (repeats ? "; repeats" : ""))
      ->trigger_on_parse();
}

// Returns those that only a search has a use for.
std::vector<CLI::Option*> add_job_options(CLI::App& command, JobOptions& job, bool tuning) {
  std::vector<CLI::Option*> searching;
  JobOptions::fields(job, [&]<class T>(const OptionInfo& option, T& value) {
    if (!tuning && option.widest_use != OptionInfo::Use::applying) return;
    const auto flag = flag_of(option.name);
    const auto help =
        option.choices.empty() ? option.help : option.help + ": " + joined(option.choices, " or ");
    CLI::Option* added = nullptr;
    if constexpr (std::is_same_v<T, bool>) {
      added = command.add_flag(flag, value, help);
    } else if constexpr (std::is_same_v<T, std::string>) {
      added = add_text(command, flag, help, false, [&](const auto& text) { value = text; });
    } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
      added = add_text(command, flag, help, true, [&](const auto& text) { value.push_back(text); });
    } else {
      added = add_text(command, flag, help, false, [&value, flag](const auto& text) {
        auto& number = [&]() -> auto& {
          if constexpr (requires { value.emplace(); }) {
            return value.emplace();
          } else {
            return value;
          }
        }();
        require(from_text(text, number), flag, " takes a ",
                std::is_integral_v<std::decay_t<decltype(number)>> ? "whole number, 0 or more"
                                                                   : "number",
                ", not \"", text, '"');
      });
    }
    added->type_name(option.takes)->group(option.group == "Options" ? "OPTIONS" : option.group);
    if (option.widest_use == OptionInfo::Use::searching) searching.push_back(added);
  });
  return searching;
}

CLI::Option* add_problem_option(CLI::App& command, ProblemSpec& spec, const ProblemOption& option,
                                const std::string& help) {
  using enum ProblemOption::Type;
  const auto name = flag_of(option.name);
  if (option.type == flag) {
    return command.add_flag_callback(name, [&] { spec.options[option.name] = "true"; }, help);
  }
  const auto store = [&, name](const std::string& text) {
    if (option.type != settings) {
      spec.options[option.name] = text;
      return;
    }
    const size_t equals = text.find('=');
    require(equals != std::string::npos, name, " takes NAME=COLUMN or NAME=NUMBER, not \"", text,
            '"');
    require(spec.set.emplace(text.substr(0, equals), text.substr(equals + 1)).second, name,
            " names \"", text.substr(0, equals), "\" twice");
  };
  const std::map<ProblemOption::Type, std::string> takes{{number, "N|COLUMN"},
                                                         {per_item, "LIST|COLUMN"},
                                                         {node, "NODE|COLUMN"},
                                                         {settings, "NAME=COLUMN"}};
  return add_text(command, name, help, option.type == settings, store)
      ->type_name(option.is_file() ? "FILE" : takes.at(option.type));
}

void add_problem_options(CLI::App& command, ProblemSpec& spec, const std::string& group) {
  std::vector<std::string> names;
  std::map<std::string, std::vector<std::string>> users;
  for (const ProblemKind& kind : problem_kinds()) {
    if (kind.make == nullptr) continue;
    names.push_back(kind.name);
    for (const ProblemOption& option : kind.options) users[option.name].push_back(kind.name);
  }
  const auto store = [&spec, names](const std::string& text) {
    require(std::ranges::count(names, text) > 0, "--problem: there is no problem \"", text, '"',
            suggest(names, text));
    spec.options["problem"] = text;
  };
  add_text(command, "--problem", joined(names, " or "), false, store)
      ->type_name("NAME")
      ->group(group);
  for (const ProblemKind& kind : problem_kinds()) {
    for (const ProblemOption& option : kind.options) {
      if (const auto own = users.extract(option.name)) {
        add_problem_option(command, spec, option, joined(own.mapped(), ", ") + ": " + option.help)
            ->group(group);
      }
    }
  }
}

CLI::Option* add_path(CLI::App& command, const char* flag, std::string& path, const char* takes,
                      const char* help) {
  return command.add_option(flag, path, help)->check(not_empty)->type_name(takes);
}

}  // namespace

std::optional<int> parse(int argc, char** argv, Arguments& arguments) {
  CLI::App app("Train predictors for the decision that they feed.", "pllf");
  app.set_version_flag("--version", PLLF_VERSION);
  app.require_subcommand(1);
  app.footer(kExamples);
  app.get_formatter()->enable_footer_formatting(false);

  const auto add = [&](const char* name, const char* help,
                       void (*work)(const Arguments&)) -> auto& {
    CLI::App& command =
        *app.add_subcommand(name, help)->callback([&arguments, work] { arguments.command = work; });
    if (work != tune) {
      command.add_option("model", arguments.folder, "A folder that pllf tune wrote")->required();
      add_job_options(command, arguments.job, false);
    }
    command.add_option("table", arguments.table, "CSV, TSV, gzipped or Parquet file")->required();
    if (work == predict || work == decide) {
      command
          .add_flag("--force", arguments.force,
                    "Replace the --out file even if it holds something else")
          ->needs(add_path(command, "--out", arguments.out, "FILE",
                           "The CSV file to write (default: standard output)"));
    }
    if (work == decide || work == evaluate) {
      add_problem_options(command, arguments.job.problem, "Changes to the model's problem");
    }
    return command;
  };
  CLI::App& tuning = add("tune", "Find and fit the model with the least regret", tune);
  tuning.footer(kTuneExamples);
  add_path(tuning, "--out", arguments.out, "FOLDER", "The model folder to write")->required();
  add_problem_options(tuning, arguments.job.problem, "Problem");
  auto searching = add_job_options(tuning, arguments.job, true);
  searching.push_back(
      tuning.add_flag("--verbose", arguments.verbose, "List every candidate")->group("Search"));
  tuning.add_flag("--json", arguments.json, "Write the result as JSON")->excludes(searching.back());
  auto* recipe = add_path(tuning, "--recipe", arguments.recipe, "PATH",
                          "Refit this model folder or recipe.json, with no search");
  for (auto* option : searching) option->excludes(recipe);

  add("predict", "Write the values to hand to the decision problem", predict);
  add("decide", "Write the decisions", decide);
  CLI::App& evaluation =
      add("evaluate", "Measure regret on a table that has the targets", evaluate);
  add_path(evaluation, "--baseline", arguments.baseline, "FILE",
           "Other predictions for the same rows, to compare with");
  evaluation.add_flag("--json", arguments.json, "Write JSON");

  require_known_words(app, std::span(argv, argc).subspan(1));
  CLI11_PARSE(app, argc, argv);
  arguments.job.validate();
  return std::nullopt;
}

}  // namespace pllf::cli
