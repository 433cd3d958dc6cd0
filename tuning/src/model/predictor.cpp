#include "pllf/predictor.hpp"

#include "model/candidate_fitter.hpp"
#include "model/outliers.hpp"

namespace pllf {

void add_to_rows(Matrix<double>& values, std::span<const double> offset) {
  for (size_t row = 0; row < values.rows(); ++row) {
    for (size_t t = 0; t < offset.size(); ++t) values(row, t) += offset[t];
  }
}

Matrix<double> predict(const Member& member, const Model& model, const FeatureCache& rows,
                       std::optional<double> level) {
  Matrix<double> values = model.predict(rows.of(member));
  for (const size_t targets : {member.link.logs.size(), size_t{level ? 1U : 0U}}) {
    require(targets == 0 || targets == values.cols(), "the model predicts ", values.cols(),
            " targets, not ", targets);
  }
  if (member.pilot) values += rows.predictions(*member.pilot, member.candidate.pilot.basis);
  member.link.invert(values);
  if (!level) return values;

  Matrix<double> pairs(values.rows(), 2);
  for (size_t row = 0; row < values.rows(); ++row) {
    pairs(row, 0) = *level + values[row] / 2;
    pairs(row, 1) = *level - values[row] / 2;
  }
  return pairs;
}

namespace {

Matrix<double> weighted_mean(const Predictor& predictor, const Dataset& data) {
  const FeatureCache rows(predictor.derived, data);
  Matrix<double> mean;
  double total = 0;
  for (const Member& member : predictor.members) {
    auto values = predict(member, *member.model, rows, predictor.level);
    for (double& value : values) value *= member.candidate.weight;
    if (total > 0) values += mean;
    mean = std::move(values);
    total += member.candidate.weight;
  }
  for (double& value : mean) value /= total;
  return mean;
}

}  // namespace

Matrix<double> Predictor::predict(const Dataset& data) const {
  require(!members.empty(), "the predictor has no model");
  data.validate();
  // The long view is many times the size of its table, so it is made a part at a time.
  const size_t most = 1 + 50'000 / std::max<size_t>(derived.stacking.label_means.size(), 1);
  const auto stacked = [](const Member& member) { return member.candidate.basis.stacked; };
  if (data.decisions() > most && std::ranges::any_of(members, stacked)) {
    std::vector<double> all;
    for (size_t first = 0; first < data.decisions(); first += most) {
      const auto part = weighted_mean(
          *this, data.select(index_range(first, std::min(first + most, data.decisions()))));
      all.insert(all.end(), part.begin(), part.end());
    }
    const size_t targets = all.size() / data.rows();
    return {data.rows(), targets, std::move(all)};
  }
  return weighted_mean(*this, data);
}

Recipe Predictor::recipe() const {
  require(has_recipe, "the model's recipe.json is missing, or no longer describes its parts");
  Recipe result{.difference = level.has_value(), .seed = seed};
  for (const Member& member : members) result.members.push_back(member.candidate);
  return result;
}

Predictor refit(const Recipe& recipe, const Dataset& data, const Problem& problem,
                const PilotLearners& pilots) {
  check(problem, data, data.targets());
  const auto outliers = outlying_decisions(data);
  const Trimmed rest(data, outliers);
  const CandidateFitter fitter(
      rest.data(), problem,
      {.pilots = pilots, .seed = recipe.seed, .difference = recipe.difference});
  auto members = recipe.members;
  for (Candidate& member : members) {  // The table may have lost the features that paired up.
    if (!fitter.derived().offers().stacked) {
      member.basis.stacked = member.pilot.basis.stacked = false;
    }
  }
  auto predictor = fitter.fit_all(members);
  predictor.outliers = outliers;
  return predictor;
}

}  // namespace pllf
