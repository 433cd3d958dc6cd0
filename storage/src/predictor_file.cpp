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

json save_part(const Model& model, DerivedKinds basis, const fs::path& folder,
               const std::string& stem) {
  json saved{{"basis", basis}};
  const auto* stacked = dynamic_cast<const StackedModel*>(&model);
  if (stacked != nullptr) saved["levels"] = stacked->levels;
  saved["file"] = (stacked != nullptr ? *stacked->model : model)
                      .save(folder / stem)
                      .lexically_relative(folder)
                      .string();
  return saved;
}

std::unique_ptr<Model> load_part(const json& saved, const std::string& learner,
                                 const fs::path& folder) {
  const auto file = inside(folder, saved.at("file"));
  const auto load = learner_kind(learner).load;
  auto model = load != nullptr ? load(file) : make_learner(learner)->load(file);
  if (!saved.contains("levels")) return model;
  return std::make_unique<StackedModel>(std::move(model), saved["levels"]);
}

void save_derived(const DerivedFeatures& derived, json& saved) {
  saved["derived"] = json::array();
  for (const auto& column : derived.columns) {
    saved["derived"].push_back({{"log", log_to_json(column.log)},
                                {"levels", column.levels},
                                {"varies_in_group", column.varies_in_group}});
  }
  for (const auto& [feature, codes] : derived.categories.columns) {
    saved["categories"].push_back({{"feature", feature},
                                   {"rows", codes.rows()},
                                   {"codes", std::span(codes.data(), codes.size())}});
  }
  const Stacking& stacking = derived.stacking;
  if (stacking.families.empty()) return;
  saved["items"] = {{"means", stacking.label_means}, {"spreads", stacking.label_spreads}};
  for (const auto& family : stacking.families) {
    saved["families"].push_back({{"features", family.features},
                                 {"log", log_to_json(family.log)},
                                 {"means", family.means},
                                 {"mean_logs", family.mean_logs}});
  }
}

DerivedFeatures load_derived(const json& saved) {
  DerivedFeatures derived;
  for (const auto& column : saved.at("derived")) {
    derived.columns.push_back(
        {log_from_json(column.at("log")), column.at("levels"), column.at("varies_in_group")});
  }
  for (const auto& column : saved.value("categories", json::array())) {
    const json& codes = column.at("codes");
    const size_t rows = std::max<size_t>(column.at("rows").get<size_t>(), 1);
    derived.categories.columns.push_back(
        {column.at("feature"),
         Matrix<float>(rows, codes.size() / rows, codes.get<std::vector<float>>())});
  }
  if (!saved.contains("families")) return derived;
  saved.at("items").at("means").get_to(derived.stacking.label_means);
  saved.at("items").at("spreads").get_to(derived.stacking.label_spreads);
  for (const auto& family : saved["families"]) {
    derived.stacking.families.push_back({family.at("features"), log_from_json(family.at("log")),
                                         family.at("means"), family.at("mean_logs")});
  }
  return derived;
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
         first.candidate.basis == DerivedKinds{} && predictor.derived.categories.columns.empty() &&
         learner_kind(first.candidate.learner->name()).portable;
}

json save_predictor(const Predictor& predictor, const fs::path& folder, bool exported) {
  json saved{{"level", predictor.level ? json(*predictor.level) : json()}};
  save_derived(predictor.derived, saved);
  const bool alone = stands_alone(predictor);
  if (!alone) fs::create_directory(folder / "parts");
  for (const Member& member : predictor.members) {
    const auto* const whole = predictor.level ? "difference" : "model";
    const std::string stem = alone ? whole : concat("parts/", saved["members"].size() + 1);
    json one = save_part(*member.model, member.candidate.basis, folder, stem);
    one["weight"] = member.candidate.weight;
    one["learner"] = member.candidate.learner->name();
    const auto export_model = learner_kind(one["learner"]).export_model;
    if (alone && exported && export_model != nullptr) {
      export_model(folder / one["file"].get<std::string>());
    }
    if (member.pilot) {
      one["pilot"] =
          save_part(*member.pilot, member.candidate.pilot.basis, folder, stem + "-pilot");
    }
    one["link"] = json::array();
    for (const auto& log : member.link.logs) one["link"].push_back(log_to_json(log));
    saved["members"].push_back(one);
  }
  return saved;
}

Predictor load_predictor(const json& saved, const fs::path& folder) {
  Predictor predictor{.derived = load_derived(saved)};
  if (!saved.at("level").is_null()) predictor.level = saved["level"].get<double>();
  for (const auto& one : saved.at("members")) {
    Member& member = predictor.members.emplace_back();
    member.candidate = {.learner = make_learner(one.at("learner")), .basis = one.at("basis")};
    member.candidate.weight = one.value("weight", 1.0);
    require(member.candidate.weight > 0, folder, " is damaged: a part has no weight");
    member.model = load_part(one, member.candidate.learner->name(), folder);
    if (one.contains("pilot")) {
      member.candidate.pilot.basis = one["pilot"].at("basis");
      member.pilot = load_part(one["pilot"], ridge_path()->name(), folder);
    }
    for (const auto& log : one.at("link")) member.link.logs.push_back(log_from_json(log));
  }
  return predictor;
}

}  // namespace pllf
