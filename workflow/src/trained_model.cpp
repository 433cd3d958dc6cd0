#include "pllf/trained_model.hpp"

#include "pllf/job_summary.hpp"

namespace pllf {
namespace {

using nlohmann::json;

json figures(const Estimate& e) { return {{"mean", e.mean}, {"low", e.low}, {"high", e.high}}; }
json figures(const Comparison& c) {
  return {{"regret", figures(c.regret)}, {"gain", figures(c.gain)}};
}

}  // namespace

TrainedModel trained_model(const TrainingTable& training, const Predictor& predictor,
                           ModelExtras extras, const std::string& validation,
                           const std::string& results) {
  if (extras.labels == 0) extras.labels = std::ranges::min(training.label_counts());
  const auto job = summarise_job(training, predictor.outliers, validation);
  return {{training.schema, training.spec, predictor, training.costs},
          std::move(extras),
          job,
          job + results};
}

void TrainedModel::save(const std::filesystem::path& folder) const {
  save_model(model, extras, folder);
  std::error_code absent;
  std::filesystem::remove(resume_record, absent);
}

json TrainedModel::evidence() const {
  json result{{"summary", summary}, {"validation", nullptr}, {"importance", json::array()}};
  for (const auto& [name, rise] : importance.columns) {
    result["importance"].push_back({name, figures(rise)});
  }
  json& validation = result["validation"];
  if (evolved) {
    validation = {{"decisions", evolved->held_out},
                  {"regret", figures(evolved->regret)},
                  {"squared_error", figures(evolved->squared_error)}};
  } else if (searched && searched->judged > 0) {
    validation = {{"decisions", searched->judged},
                  {"regret", figures(searched->regret)},
                  {"kept_baseline", searched->kept_baseline},
                  {"kept_levels", searched->kept_levels},
                  {"no_features", figures(searched->no_features)}};
    if (searched->squared_error) validation["squared_error"] = figures(*searched->squared_error);
  }
  if (!validation.is_null()) validation["beats"] = this->result()["beats"];
  return result;
}

std::vector<Baseline> TrainedModel::baselines() const {
  if (evolved) return pllf::baselines(*evolved);
  return searched ? pllf::baselines(*searched) : std::vector<Baseline>();
}

json TrainedModel::result() const {
  json all{{"regret", nullptr},      {"interval", nullptr},         {"decisions", 0},
           {"beats", json::array()}, {"baselines", json::object()}, {"summary", summary}};
  const auto compared = baselines();
  if (!compared.empty()) {
    const Estimate& regret = evolved ? evolved->regret : searched.value().regret;
    all.update({{"regret", regret.mean},
                {"interval", {regret.low, regret.high}},
                {"decisions", evolved ? evolved->held_out : searched.value().judged}});
  }
  for (const Baseline& one : compared) {
    all["baselines"][one.name] = {{"regret", one.comparison.regret.mean},
                                  {"gain", figures(one.comparison.gain)}};
    if (one.beaten) all["beats"].push_back(one.name);
  }
  for (const Member& member : model.predictor.members) {
    all["members"].push_back(
        {{"model", member.candidate.describe()}, {"weight", member.candidate.weight}});
  }
  return all;
}

}  // namespace pllf
