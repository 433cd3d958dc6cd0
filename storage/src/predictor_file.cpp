#include "predictor_file.hpp"

#include "pllf/learners.hpp"
#include "pllf/model_folder.hpp"

namespace pllf {
namespace {

namespace fs = std::filesystem;

json log_to_json(const std::optional<SoftLog>& log) {
  return log ? json{{"floor", log->floor}, {"ceiling", log->ceiling}} : json();
}

std::optional<SoftLog> log_from_json(const json& saved) {
  if (saved.is_null()) return std::nullopt;
  return SoftLog{saved.at("floor"), saved.at("ceiling")};
}

std::unique_ptr<Model> load_part(const std::string& learner, const fs::path& file) {
  const auto load = learner_kind(learner).load;
  return load != nullptr ? load(file) : make_learner(learner)->load(file);
}

}  // namespace

fs::path inside(const fs::path& folder, const std::string& name) {
  const fs::path path(name);
  require(path.is_relative() && std::ranges::count(path, "..") == 0, folder,
          " is damaged: it names \"", name, "\", which is outside it");
  return folder / path;
}

bool stands_alone(const Predictor& predictor) {
  const Member& first = predictor.members.front();
  return predictor.members.size() == 1 && !first.pilot && first.link.identity() &&
         first.candidate.basis == DerivedKinds{};
}

json save_predictor(const Predictor& predictor, const fs::path& folder, bool exported) {
  json saved{{"derived", json::array()},
             {"level", predictor.level ? json(*predictor.level) : json()}};
  for (const auto& column : predictor.derived.columns) {
    saved["derived"].push_back({{"log", log_to_json(column.log)},
                                {"levels", column.levels},
                                {"varies_in_group", column.varies_in_group}});
  }
  const bool alone = stands_alone(predictor);
  if (!alone) fs::create_directory(folder / "parts");
  for (const Member& member : predictor.members) {
    const auto* const whole = predictor.level ? "difference" : "model";
    const std::string stem = alone ? whole : concat("parts/", saved["members"].size() + 1);
    const auto write = [&](const Model& model, const std::string& name, DerivedKinds basis) {
      return json{{"file", model.save(folder / name).lexically_relative(folder).string()},
                  {"basis", basis}};
    };
    json one = write(*member.model, stem, member.candidate.basis);
    one["learner"] = member.candidate.learner->name();
    const auto export_model = learner_kind(one["learner"]).export_model;
    if (alone && exported && export_model != nullptr) {
      export_model(folder / one["file"].get<std::string>());
    }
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
    predictor.derived.columns.push_back(
        {log_from_json(column.at("log")), column.at("levels"), column.at("varies_in_group")});
  }
  for (const auto& one : saved.at("members")) {
    Member& member = predictor.members.emplace_back();
    member.candidate = {.learner = make_learner(one.at("learner")), .basis = one.at("basis")};
    member.model = load_part(member.candidate.learner->name(), inside(folder, one.at("file")));
    if (one.contains("pilot")) {
      member.candidate.pilot.basis = one["pilot"].at("basis");
      member.pilot = load_part(ridge_path()->name(), inside(folder, one["pilot"].at("file")));
    }
    for (const auto& log : one.at("link")) member.link.logs.push_back(log_from_json(log));
  }
  return predictor;
}

}  // namespace pllf
