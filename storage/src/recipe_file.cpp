#include "pllf/recipe_file.hpp"

#include <algorithm>

#include "json.hpp"
#include "pllf/files.hpp"
#include "pllf/learners.hpp"
#include "pllf/model_folder.hpp"
#include "pllf/names.hpp"

namespace pllf {

namespace {

namespace fs = std::filesystem;

// JSON's own conversion would cut any other number short, or overflow.
template <class T>
T whole_number(const json& value, const char* what) {
  T number = 0;
  require(from_text(value.dump(), number), "the ", what, " must be a whole number, not ",
          value.dump());
  return number;
}

// A mistyped key would otherwise be ignored.
void require_keys(const json& object, const std::vector<std::string>& keys, const char* what) {
  for (const auto& item : object.items()) {
    if (std::ranges::count(keys, item.key()) == 0) {
      fail(what, " has no key \"", item.key(), '"', suggest(keys, item.key()));
    }
  }
}

std::string parameter_text(const json& value, std::span<const std::string> features) {
  if (!value.is_object()) return scalar_text(value);
  std::vector<std::string> each(features.size(), "0");
  for (const auto& item : value.items()) {
    const auto place = find_name(features, item.key());
    if (!place) fail("the model has no feature \"", item.key(), '"', suggest(features, item.key()));
    each[*place] = scalar_text(item.value());
  }
  std::string text;
  for (const auto& one : each) text += (text.empty() ? "(" : ",") + one;
  return text + ")";
}

Pilot pilot_from_json(const json& saved) {
  require_keys(saved, {"log_link", "basis", "penalty"}, "a pilot");
  Pilot pilot{saved.at("log_link"), saved.at("basis")};
  if (saved.contains("penalty")) pilot.penalty = saved["penalty"].get<double>();
  return pilot;
}

}  // namespace

json losses_to_json(const std::vector<Loss>& losses) {
  json list;
  for (const Loss& loss : losses) list.push_back(json::parse(loss.to_json()));
  return list.size() == 1 ? list[0] : list;
}

std::vector<Loss> losses_from_json(const json& saved) {
  std::vector<Loss> losses;
  for (const auto& one : saved.is_array() ? saved : json::array({saved})) {
    losses.push_back(Loss::from_json(one.dump()));
  }
  require(!losses.empty(), "the list of losses is empty");
  return losses;
}

json loss_to_json(const LossChoice& loss) {
  json saved{{"name", loss.name()}};
  if (loss.open_shape()) saved.update({{"tilt", loss.shape.tilt}, {"bend", loss.shape.bend}});
  if (!loss.given.empty()) saved["given"] = losses_to_json(loss.given);
  if (!loss.settings.empty()) saved["settings"] = loss.settings;
  return saved;
}

LossChoice loss_from_json(const json& saved) {
  if (!saved.is_object() || !saved.contains("name")) {
    return {.kind = LossKind::given, .given = losses_from_json(saved)};
  }
  require_keys(saved, {"name", "tilt", "bend", "given", "settings"}, "a loss");
  const std::string name = saved.at("name");
  const bool pieces = saved.contains("given") || name == "given";
  auto loss = LossChoice::named(name, saved.value("settings", std::map<std::string, double>()),
                                pieces ? losses_from_json(saved.at("given")) : std::vector<Loss>());
  loss.shape = {saved.value("tilt", 0.0), saved.value("bend", 0.0)};
  return loss;
}

void to_json(json& saved, const ColumnRoles& roles) {
  ColumnRoles::fields(
      [&](const char* name, auto, auto, auto member) { saved[name] = roles.*member; });
}

void from_json(const json& saved, ColumnRoles& roles) {
  json unread = saved;
  ColumnRoles::fields([&](const char* name, auto, auto, auto member) {
    if (unread.erase(name) > 0) saved[name].get_to(roles.*member);
  });
  if (!unread.empty()) fail("a table has no role \"", unread.begin().key(), '"');
}

json problem_to_json(const ProblemSpec& spec) {
  json saved = spec.options;
  if (!spec.set.empty()) saved["set"] = spec.set;
  return saved;
}

ProblemSpec problem_from_json(const json& saved, const fs::path& folder) {
  ProblemSpec spec;
  for (const auto& item : saved.items()) {
    if (item.key() != "set") spec.options[item.key()] = scalar_text(item.value());
  }
  const auto set = saved.value("set", json::object());
  for (const auto& item : set.items()) spec.set[item.key()] = scalar_text(item.value());
  for (const auto& name : spec.files()) spec.options[name] = folder / spec.options[name];
  return spec;
}

json read_versioned(const fs::path& file) try {
  auto saved = json::parse(read_file(file));
  const int format = whole_number<int>(saved.at("pllf_format"), "format version");
  require(format <= kModelFormat, file, " has format ", format, ", but this pllf reads up to ",
          kModelFormat, "; upgrade pllf");
  return saved;
} catch (const json::exception& error) {
  fail(file, " is damaged, or is not pllf's: ", error.what());
}

LossChoice read_loss(const fs::path& file) {
  const auto text = read_file(file);
  try {
    return loss_from_json(json::parse(text));
  } catch (const std::exception& error) {
    fail(file, ": ", error.what());
  }
}

Schema schema_from_json(json saved) {
  if (saved.contains("habits")) return saved;
  saved["habits"] = UsualSpelling{};
  for (auto& coding : saved.at("features")) {
    const bool date = coding.at("kind") == "date";
    json full = FeatureCoding{.has_month = date, .has_season = date, .raw_times = true};
    full.update(coding);
    coding = full;
  }
  return saved;
}

RecipeFile RecipeFile::read(const fs::path& path) {
  const auto file = fs::is_directory(path) ? path / "recipe.json" : path;
  RecipeFile recipe;
  read_steadily(fs::absolute(file).parent_path(), [&] {
    const auto saved = read_versioned(file);
    try {
      require_keys(saved, {"pllf_format", "table", "problem", "fit", "found_on"}, "a recipe");
      recipe = {saved.at("table"), problem_from_json(saved.at("problem"), file.parent_path()),
                saved.at("fit"), saved.value("found_on", EarlierTable{}),
                saved.at("pllf_format") < 3};
      if (const auto model = file.parent_path() / "model.json";
          recipe.lists_by_order && fs::exists(model)) {
        const Schema schema = schema_from_json(json::parse(read_file(model)).at("schema"));
        recipe.earlier = schema.as_earlier(0);
        recipe.problem.name_lists(schema.items);
      }
      // A file that is gone is no fault if the refit names another.
      const auto there = [&](const auto& name) { return fs::exists(recipe.problem.options[name]); };
      if (std::ranges::all_of(recipe.problem.files(), there)) recipe.problem.hold_files();
    } catch (const std::exception& error) {
      fail(file, ": ", error.what());
    }
  });
  return recipe;
}

json RecipeFile::to_json(const Recipe& recipe) {
  json fit{{"seed", recipe.seed}, {"difference", recipe.difference}};
  for (const Candidate& c : recipe.members) {
    json member{{"learner", c.learner->name()},
                {"parameters", c.learner->parameters()},
                {"loss", loss_to_json(c.loss)},
                {"basis", c.basis},
                {"pilot", {{"log_link", c.pilot.log_link}, {"basis", c.pilot.basis}}},
                {"weight", c.weight},
                {"from_pilot", c.from_pilot}};
    if (c.pilot.penalty) member["pilot"]["penalty"] = *c.pilot.penalty;
    if (c.stage != Candidate::kLastStage) member["stage"] = c.stage;
    fit["members"].push_back(member);
  }
  return fit;
}

Recipe RecipeFile::recipe(std::span<const std::string> feature_names,
                          const std::string& device) const try {
  require_keys(fit, {"seed", "difference", "members"}, "a fit");
  Recipe result{.difference = fit.at("difference"),
                .seed = whole_number<std::uint64_t>(fit.at("seed"), "seed")};
  for (const auto& member : fit.at("members")) {
    require_keys(
        member,
        {"learner", "parameters", "loss", "basis", "pilot", "from_pilot", "stage", "weight"},
        "a member");
    Parameters parameters;
    for (const auto& item : member.at("parameters").items()) {
      parameters[item.key()] = parameter_text(item.value(), feature_names);
    }
    result.members.push_back(
        {.learner = make_learner(member.at("learner"), parameters, device),
         .loss = loss_from_json(member.at("loss")),
         .basis = member.at("basis"),
         .pilot = pilot_from_json(member.at("pilot")),
         .from_pilot = member.at("from_pilot"),
         .stage = whole_number<int>(member.value("stage", json(Candidate::kLastStage)), "stage"),
         .weight = member.value("weight", 1.0)});
    require(result.members.back().weight > 0, "a member's weight must be above 0");
  }
  return result;
} catch (const std::exception& error) {
  fail("in the recipe, ", error.what());
}

}  // namespace pllf
