#include "model/loss_inputs.hpp"

#include <numeric>
#include <optional>

#include "pllf/margin_loss.hpp"

namespace pllf {
namespace {

// With no pilot, the labels' own spread stands for the residuals'.
class OwnData final : public LossInputs {
 public:
  OwnData(const LossChoice& choice, const Problem& problem, const Dataset& data,
          std::shared_ptr<LossMemory> memory)
      : LossInputs(choice), problem_(problem), data_(data), memory_(std::move(memory)) {}

  const Dataset& data() const override { return data_; }
  const Dataset& costed_labels() const override {
    return has_miss_costs(problem_, data_) ? costed_.emplace(with_miss_costs(data_, problem_))
                                           : data_;
  }
  std::vector<double> spreads() const override {
    const auto mean = SquaredError(data_).constant();
    return robust_spreads(data_, [&](size_t i) { return data_.labels[i] - mean[i % mean.size()]; });
  }
  const Hindsight& hindsight() const override {
    return hindsight_ ? *hindsight_ : hindsight_.emplace(problem_, data_);
  }
  Solving solving() const override { return {.memory = memory_}; }

  std::unique_ptr<Objective> objective;

 private:
  const Problem& problem_;
  const Dataset& data_;
  std::shared_ptr<LossMemory> memory_;
  mutable std::optional<Dataset> costed_;
  mutable std::optional<Hindsight> hindsight_;
};

}  // namespace

Dataset with_miss_costs(Dataset data, const Problem& problem) {
  for (auto* side : {&data.under, &data.over}) {
    if (side->empty()) *side = {data.rows(), data.targets(), std::vector(data.labels.size(), 1.0)};
  }
  for (size_t i = 0; i < data.decisions(); ++i) {
    const auto instance = Instance::of(data, i, data.targets());
    for (size_t item = 0; item < instance.items; ++item) {
      const auto costs = problem.miss_costs(instance, item).value_or(MissCosts{1, 1});
      data.part(data.under, i)[item] *= costs.under;
      data.part(data.over, i)[item] *= costs.over;
    }
  }
  return data;
}

bool has_miss_costs(const Problem& problem, const Dataset& data) {
  return problem.miss_costs(Instance::of(data, 0, data.targets()), 0).has_value();
}

const char* unused_costs(const LossChoice& loss, const Dataset& data) {
  const LossTraits& traits = loss.traits();
  if (!traits.on_decisions && !loss.given.empty()) return nullptr;
  if (data.has_sides() && !traits.takes_sides && !traits.on_decisions) {
    return "squares its errors, so it takes no under or over weights";
  }
  const bool stretches = data.scales.empty() || traits.has_breakpoints;
  return stretches ? nullptr : "has no breakpoints on items for a scale to stretch";
}

std::vector<Loss> LossInputs::pieces() const {
  const auto own = choice().traits().pieces;
  return own == nullptr || !choice().given.empty() ? choice().given : own(*this);
}

double LossInputs::setting(const std::string& name, double usual) const {
  const auto found = choice().settings.find(name);
  return found == choice().settings.end() ? usual : found->second;
}

int LossInputs::count(const std::string& name, int usual) const {
  const double value = setting(name, usual);
  require(value == std::floor(value) && value >= 1 && value <= 1e5, "the ", name,
          " must be a whole number from 1 to 100,000, not ", value);
  return static_cast<int>(value);
}

SolverOptions LossInputs::solver_options(double usual_report) const {
  SolverOptions options{setting("report", usual_report), setting("centring", 0), solving()};
  require(options.centring == 0 || options.report > 0,
          "the centring applies to the report, which is 0; give both or neither");
  options.solving.solved = setting("solved", options.solving.solved);
  return options;
}

double LossInputs::deviation() const {
  const auto around = [&](const std::vector<double>& centres) {
    const auto squares = data().means(
        [&](size_t i) { return std::pow(data().labels[i] - centres[i % centres.size()], 2); });
    return std::sqrt(std::reduce(squares.begin(), squares.end()) /
                     static_cast<double>(squares.size()));
  };
  const auto means = SquaredError(data()).constant();
  if (const double own = around(means); own > 0) return own;
  // As in a mini-batch of one row.
  const double across =
      around({std::reduce(means.begin(), means.end()) / static_cast<double>(means.size())});
  return across > 0 ? across : 1;
}

std::unique_ptr<Objective> LossInputs::on_margins(const Loss& loss) const {
  return std::make_unique<LiveMarginLoss>(hindsight(), loss, count("draws", 4),
                                          solver_options().solving);
}

std::shared_ptr<const Objective> make_objective(const LossChoice& loss, const Problem& problem,
                                                const Dataset& data,
                                                std::shared_ptr<LossMemory> memory) {
  data.validate();
  require(!data.labels.empty(), "there are no labels to fit");
  require_suitable(loss, problem, data);
  const char* unused = unused_costs(loss, data);
  require(unused == nullptr, "the ", loss.name(), " loss ", unused);
  const auto inputs = std::make_shared<OwnData>(loss, problem, data, std::move(memory));
  inputs->objective = loss.traits().make(*inputs);
  return {inputs, inputs->objective.get()};
}

}  // namespace pllf
