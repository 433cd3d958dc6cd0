#include "pllf/model_folder.hpp"

#include <arrow/util/crc32.h>

#include "json.hpp"
#include "pllf/files.hpp"
#include "pllf/learners.hpp"

namespace pllf {

NLOHMANN_JSON_SERIALIZE_ENUM(ColumnKind, {{ColumnKind::number, "number"},
                                          {ColumnKind::category, "category"},
                                          {ColumnKind::date, "date"},
                                          {ColumnKind::clock, "clock"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FeatureCoding, column, kind, levels, offset, date_format,
                                   has_hours, has_order)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schema, layout, targets, items, features, left_out)

namespace {

namespace fs = std::filesystem;

constexpr auto kManifest = "manifest.json";
// These are the user's to edit or take, and the model does not read them.
constexpr std::array kUnchecked{"recipe.json", "loss.json", "loss-on-logs.json", "features.csv",
                                "report.html"};

std::uint32_t checksum(const fs::path& file) {
  const auto bytes = read_file(file);
  return arrow::internal::crc32(0, bytes.data(), bytes.size());
}

// A model from elsewhere must not reach other files through the names that it holds.
fs::path inside(const fs::path& folder, const std::string& name) {
  const fs::path path(name);
  require(path.is_relative() && std::ranges::count(path, "..") == 0, folder,
          " is damaged: it names \"", name, "\", which is outside it");
  return folder / path;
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

json log_to_json(const std::optional<SoftLog>& log) {
  return log ? json{{"floor", log->floor}, {"ceiling", log->ceiling}} : json();
}

std::optional<SoftLog> log_from_json(const json& saved) {
  if (saved.is_null()) return std::nullopt;
  return SoftLog{saved.at("floor"), saved.at("ceiling")};
}

// Whether the one model's file gives the predictions by itself, from the coded features.
bool stands_alone(const Predictor& predictor) {
  const Member& first = predictor.members.front();
  return predictor.members.size() == 1 && !first.pilot && first.link.identity() &&
         first.candidate.basis == Basis{};
}

json save_predictor(const Predictor& predictor, const fs::path& folder) {
  json saved{{"derived", json::array()},
             {"level", predictor.level ? json(*predictor.level) : json()}};
  for (const auto& column : predictor.expansion.columns) {
    saved["derived"].push_back({{"log", log_to_json(column.log)},
                                {"levels", column.levels},
                                {"varies_in_group", column.varies_in_group}});
  }
  const bool alone = stands_alone(predictor);
  if (!alone) fs::create_directory(folder / "parts");
  for (const Member& member : predictor.members) {
    const auto* const whole = predictor.level ? "difference" : "model";
    const std::string stem = alone ? whole : concat("parts/", saved["members"].size() + 1);
    const auto write = [&](const Model& model, const std::string& name, Basis basis) {
      return json{{"file", model.save(folder / name).lexically_relative(folder).string()},
                  {"basis", basis}};
    };
    json one = write(*member.model, stem, member.candidate.basis);
    one["learner"] = member.candidate.learner->name();
    if (member.pilot) {
      one["pilot"] = write(*member.pilot, stem + "-pilot", member.candidate.pilot.basis);
    }
    one["link"] = json::array();
    for (const auto& log : member.link.logs) one["link"].push_back(log_to_json(log));
    saved["members"].push_back(one);
  }
  return saved;
}

Predictor load_predictor(const json& saved, const fs::path& folder) {
  Predictor predictor;
  if (!saved.at("level").is_null()) predictor.level = saved["level"].get<double>();
  for (const auto& column : saved.at("derived")) {
    predictor.expansion.columns.push_back(
        {log_from_json(column.at("log")), column.at("levels"), column.at("varies_in_group")});
  }
  for (const auto& one : saved.at("members")) {
    Member& member = predictor.members.emplace_back();
    member.candidate = {.learner = make_learner(one.at("learner")), .basis = one.at("basis")};
    member.model = load_part(one.at("learner"), inside(folder, one.at("file")));
    if (one.contains("pilot")) {
      member.candidate.pilot.basis = one["pilot"].at("basis");
      member.pilot = load_part("linear", inside(folder, one["pilot"].at("file")));
    }
    for (const auto& log : one.at("link")) member.link.logs.push_back(log_from_json(log));
  }
  return predictor;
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
    for (size_t k = coding.feature_names().size(); k > 0; --k) {
      positions.push_back(static_cast<double>(positions.size()));
      columns.push_back(coding.column);
      kinds.push_back(json(coding.kind));
      offsets.push_back(coding.offset);
    }
  }
  return {{"position", positions},
          {"feature", schema.feature_names()},
          {"column", columns},
          {"kind", kinds},
          {"subtract", offsets}};
}

void write_folder(const SavedModel& model, const ModelExtras& extras, const fs::path& folder) {
  const auto write_json = [&](const char* name, const json& content) {
    write_file(folder / name, content.dump(2) + '\n');
  };
  fs::create_directory(folder);
  ProblemSpec problem = model.problem;
  for (const char* name : ProblemSpec::kFileOptions) {
    if (!problem.options.contains(name)) continue;
    const fs::path source = problem.options[name];
    problem.options[name] = fs::path("problem") / source.filename();
    fs::create_directory(folder / "problem");
    write_file(folder / problem.options[name], read_file(source));
  }
  write_json("model.json", {{"schema", model.schema},
                            {"problem", problem_to_json(problem)},
                            {"predictor", save_predictor(model.predictor, folder)}});
  write_json("recipe.json", {{"pllf_format", kModelFormat},
                             {"table", model.schema.layout},
                             {"problem", problem_to_json(problem)},
                             {"fit", extras.fit}});
  for (const std::string stem : {"model", "difference"}) {
    const auto network = folder / (stem + ".mlp.json");
    if (extras.script && fs::exists(network)) export_script(network, folder / (stem + ".pt"));
  }
  if (!extras.losses.empty()) {
    write_json(extras.losses_on_logs ? "loss-on-logs.json" : "loss.json",
               losses_to_json(extras.losses));
  }
  write_file(folder / "features.csv", to_csv(feature_table(model.schema)));

  if (!extras.report.empty()) write_file(folder / "report.html", extras.report);

  json manifest{{"pllf_format", kModelFormat}};
  for (const auto& name : files_in(folder)) {
    manifest["files"][name] =
        std::ranges::count(kUnchecked, name) > 0 ? json() : json(checksum(folder / name));
  }
  write_json(kManifest, manifest);
}

}  // namespace

std::vector<std::string> model_files(const fs::path& folder) try {
  require(fs::exists(folder / kManifest), folder,
          " is not a model folder; make one with pllf tune");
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

void require_replaceable(const fs::path& folder) {
  if (!fs::exists(folder)) return;
  require(fs::is_directory(folder), folder, " is a file; choose another place for the model");
  const auto ours = fs::exists(folder / kManifest)
                        ? read_versioned(folder / kManifest).value("files", json())
                        : json();
  for (const auto& name : files_in(folder)) {
    require(name == kManifest || ours.contains(name), folder, " holds \"", name,
            "\", which is no part of a model; move it, or choose another place for the model");
  }
}

void save_model(const SavedModel& model, const ModelExtras& extras, const fs::path& folder) {
  require_replaceable(folder);
  replace_atomically(folder, [&](const fs::path& fresh) { write_folder(model, extras, fresh); });
}

void copy_model(const fs::path& from, const fs::path& to) {
  const auto names = model_files(from);
  require_replaceable(to);
  replace_atomically(to, [&](const fs::path& fresh) {
    for (const auto& name : names) {
      if (!fs::exists(from / name)) continue;
      fs::create_directories((fresh / name).parent_path());
      write_file(fresh / name, read_file(from / name));
    }
  });
}

SavedModel load_model(const fs::path& folder) try {
  model_files(folder);
  const auto saved = json::parse(read_file(folder / "model.json"));
  for (const char* name : ProblemSpec::kFileOptions) {
    if (saved.at("problem").contains(name)) inside(folder, saved["problem"][name]);
  }
  SavedModel model{saved.at("schema"), problem_from_json(saved.at("problem"), folder),
                   load_predictor(saved.at("predictor"), folder)};
  require_consistent(model, folder);
  return model;
} catch (const json::exception& error) {
  fail(folder, " is damaged: ", error.what());
}

}  // namespace pllf
