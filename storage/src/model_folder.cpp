#include "pllf/model_folder.hpp"

#include <zlib.h>

#include "pllf/files.hpp"
#include "pllf/names.hpp"
#include "predictor_file.hpp"

namespace pllf {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FittedCosts, underage, overage, underages, overages, odds)

namespace {

namespace fs = std::filesystem;

constexpr auto kManifest = "manifest.json";
// These are the user's to edit or take, and the model does not read them.
constexpr std::array kUnchecked{"recipe.json", "loss.json", "loss-on-logs.json", "features.csv",
                                "report.html"};

std::uint32_t checksum(const fs::path& file) {
  const auto bytes = read_file(file);
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

// What file browsers and editors leave in a folder that was only looked at.
bool is_litter(const fs::path& name) {
  constexpr std::array kNames{".DS_Store", "._*",    "Thumbs.db", "desktop.ini",      ".directory",
                              "*.json~",   ".*.sw?", ".~lock.*",  "*:Zone.Identifier"};
  const auto own = name.filename().string();
  return std::ranges::count(name, ".ipynb_checkpoints") > 0 ||
         std::ranges::any_of(kNames, [&](const char* glob) { return matches(glob, own); });
}

std::vector<std::string> files_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink() || !entry.is_directory()) {
      names.push_back(entry.path().lexically_relative(folder));
    }
  }
  return names;
}

// Formats 1 and 2 kept the recipe only in the file that is the user's to edit or remove.
void attach_recipe(SavedModel& model, const json& saved, const fs::path& folder) {
  auto& members = model.predictor.members;
  try {
    const json fit =
        (saved.contains("fit") ? saved : read_versioned(folder / "recipe.json")).at("fit");
    const Recipe recipe = RecipeFile{.fit = fit}.recipe(model.schema.feature_names());
    const auto made = [](const Candidate& candidate, const Member& member) {
      return candidate.learner->name() == member.candidate.learner->name() &&
             candidate.basis == member.candidate.basis &&
             candidate.from_pilot == (member.pilot != nullptr) &&
             (!member.pilot || candidate.pilot.basis == member.candidate.pilot.basis);
    };
    require(std::ranges::equal(recipe.members, members, made), "it is of other parts");
    for (size_t k = 0; k < members.size(); ++k) members[k].candidate = recipe.members[k];
    model.predictor.seed = recipe.seed;
  } catch (const std::exception&) {
    model.predictor.has_recipe = false;
  }
}

// One made-up row passes through every part, each of which checks what it is given.
void require_consistent(const SavedModel& model, const fs::path& folder) try {
  const Schema& schema = model.schema;
  require(schema.grouped() ? schema.targets.size() == 1 : schema.items == schema.targets,
          "its items do not fit its targets");
  const Dataset row{.features = Matrix<float>(1, schema.feature_names().size()),
                    .starts = schema.grouped() ? index_range(0, 2) : std::vector<size_t>()};
  const size_t outputs = model.predictor.predict(row).cols();
  require(outputs > 0 && outputs == schema.targets.size(), "it predicts ", outputs, " values for ",
          schema.targets.size(), " targets");
} catch (const Error& error) {
  fail(folder, " is damaged: ", error.what());
}

OutputTable feature_table(const Schema& schema) {
  std::vector<double> positions;
  std::vector<std::string> columns;
  std::vector<std::string> kinds;
  std::vector<double> offsets;
  for (const auto& coding : schema.features) {
    for (const auto& name : coding.feature_names()) {
      positions.push_back(static_cast<double>(positions.size()));
      columns.push_back(coding.column);
      kinds.push_back(json(coding.kind));
      offsets.push_back(name == coding.column + ":trend" ? coding.range[1] : coding.offset);
    }
  }
  return {{"position", positions},
          {"feature", schema.feature_names()},
          {"column", columns},
          {"kind", kinds},
          {"subtract", offsets}};
}

void write_json(const fs::path& file, const json& content) {
  write_file(file, content.dump(2) + '\n');
}

// Copies the problem's files into the folder, and returns its options as the folder keeps them.
json write_problem(ProblemSpec problem, const fs::path& folder) {
  problem.hold_files();
  for (const auto& [name, content] : problem.held) {
    problem.options[name] = "problem" / fs::path(problem.options[name]).filename();
    fs::create_directory(folder / "problem");
    write_file(folder / problem.options[name], *content);
  }
  return problem_to_json(problem);
}

void write_manifest(const fs::path& folder, int format) {
  json manifest{{"pllf_format", format}};
  for (const auto& name : files_in(folder)) {
    if (name == kManifest) continue;
    manifest["files"][name] =
        std::ranges::count(kUnchecked, name) > 0 ? json() : json(checksum(folder / name));
  }
  write_json(folder / kManifest, manifest);
}

void write_folder(const SavedModel& model, const ModelExtras& extras, const fs::path& folder) {
  fs::create_directory(folder);
  const json problem = write_problem(model.problem, folder);
  const json fit = RecipeFile::to_json(model.predictor.recipe());
  write_json(folder / "model.json",
             {{"schema", model.schema},
              {"problem", problem},
              {"costs", model.costs},
              {"fit", fit},
              {"predictor", save_predictor(model.predictor, folder, extras.exported)}});
  write_json(folder / "recipe.json", {{"pllf_format", kModelFormat},
                                      {"table", model.schema.layout},
                                      {"problem", problem},
                                      {"fit", extras.fit.is_null() ? fit : extras.fit},
                                      {"found_on", model.schema.as_earlier(extras.labels)}});
  if (!extras.losses.empty()) {
    write_json(folder / (extras.losses_on_logs ? "loss-on-logs.json" : "loss.json"),
               losses_to_json(extras.losses));
  }
  write_file(folder / "features.csv", to_csv(feature_table(model.schema)));

  if (!extras.report.empty()) write_file(folder / "report.html", extras.report);
  write_manifest(folder, kModelFormat);
}

void replace_problem(const fs::path& folder, ProblemSpec problem) {
  const SavedModel model = load_model(folder);
  if (model.schema.grouped()) {
    problem.refuse_bare_lists(model.schema, "a long table's items have no order");
  }
  problem.name_lists(model.schema.items);
  fs::remove_all(folder / "problem");
  const json options = write_problem(problem, folder);
  for (const std::string name : {"model.json", "recipe.json"}) {
    if (!fs::exists(folder / name)) continue;
    json saved = json::parse(read_file(folder / name));
    saved["problem"] = options;
    if (name == "model.json") saved["costs"] = model.costs;
    write_json(folder / name, saved);
  }
  write_manifest(folder, read_versioned(folder / kManifest).at("pllf_format"));
}

SavedModel read_model(const fs::path& folder) try {
  model_files(folder);
  const auto saved = json::parse(read_file(folder / "model.json"));
  const ProblemSpec named = problem_from_json(saved.at("problem"), {});
  for (const auto& name : named.files()) inside(folder, named.options.at(name));
  SavedModel model{schema_from_json(saved.at("schema")),
                   problem_from_json(saved.at("problem"), folder),
                   load_predictor(saved.at("predictor"), folder)};
  require_consistent(model, folder);
  model.problem.hold_files();
  model.problem.name_lists(model.schema.items);
  model.costs = saved.value("costs", FittedCosts::of(model.problem));
  attach_recipe(model, saved, folder);
  return model;
} catch (const json::exception& error) {
  fail(folder, " is damaged: ", error.what());
}

}  // namespace

Matrix<double> SavedModel::predict(const Table& table, const DecisionRows& rows) const {
  costs.require_seen(schema, table, rows);
  return predictor.predict(rows.data);
}

TableProblem SavedModel::bind_problem(const ProblemSpec& spec, const Table& table,
                                      DecisionRows& rows,
                                      std::shared_ptr<const Problem> custom) const {
  TableProblem posed(spec, schema, table, rows, std::move(custom));
  costs.require_same(spec, schema, table, rows);
  return posed;
}

std::vector<std::string> model_files(const fs::path& folder) try {
  require(holds_a_model(folder), folder, " is not a model folder; make one with pllf tune");
  const auto manifest = read_versioned(folder / kManifest);
  std::vector<std::string> names{kManifest};
  for (const auto& item : manifest.at("files").items()) {
    const auto file = inside(folder, names.emplace_back(item.key()));
    require(item.value().is_null() || (fs::exists(file) && checksum(file) == item.value()), folder,
            " is damaged: \"", item.key(), "\" is missing or has changed");
  }
  return names;
} catch (const json::exception& error) {
  fail(folder, " is damaged: ", error.what());
}

bool holds_a_model(const fs::path& folder) { return fs::exists(folder / kManifest); }

void require_replaceable(const fs::path& folder) {
  require_writable(folder);
  if (!fs::exists(folder)) return;
  require(fs::is_directory(folder), folder, " is a file; choose another place for the model");
  const auto ours =
      holds_a_model(folder) ? read_versioned(folder / kManifest).value("files", json()) : json();
  for (const auto& name : files_in(folder)) {
    require(name == kManifest || ours.contains(name) || is_litter(name), folder, " holds \"", name,
            "\", which is no part of a model; move it, or choose another place for the model");
  }
}

void save_model(const SavedModel& model, const ModelExtras& extras, const fs::path& folder) {
  require_replaceable(folder);
  replace_atomically(folder, [&](const fs::path& fresh) { write_folder(model, extras, fresh); });
}

std::map<std::string, std::string> read_model_files(const fs::path& folder) {
  std::map<std::string, std::string> files;
  read_steadily(folder, [&] {
    files.clear();
    for (const auto& name : model_files(folder)) {
      if (fs::exists(folder / name)) files[name] = read_file(folder / name);
    }
  });
  return files;
}

void copy_model(const fs::path& from, const fs::path& to,
                const std::optional<ProblemSpec>& problem) {
  const auto files = read_model_files(from);
  require_replaceable(to);
  replace_atomically(to, [&](const fs::path& fresh) {
    for (const auto& [name, content] : files) {
      fs::create_directories((fresh / name).parent_path());
      write_file(fresh / name, content);
    }
    if (problem) replace_problem(fresh, *problem);
  });
}

SavedModel load_model(const fs::path& folder) {
  SavedModel model;
  read_steadily(folder, [&] { model = read_model(folder); });
  return model;
}

}  // namespace pllf
