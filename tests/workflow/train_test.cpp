#include "pllf/train.hpp"

#include <mutex>
#include <set>

#include "support.hpp"

namespace pllf::test {
namespace {

TrainingTable routes(const JobOptions& options) {
  Random random(1);
  std::string text = "x,a,b\n";
  for (int i = 0; i < 50; ++i) {
    const double x = random.normal();
    text += concat(x, ',', 9 + x + random.normal(), ',', 9 + random.normal(), '\n');
  }
  return {Table("routes.csv", options.roles.targets, {}, std::make_shared<std::string>(text)),
          options};
}

const JobOptions kChoice{.roles = {.targets = {"a", "b"}}, .problem = {{{"problem", "choice"}}}};

// Counts the gradients that a fit asks for over all its rows: one for each epoch or round.
class CountedSteps final : public Objective {
 public:
  explicit CountedSteps(const Objective& inner) : Objective(inner.data()), inner_(inner) {}
  mutable int steps = 0;

 private:
  double compute(const Request& request) const override {
    steps += !request.gradient.empty() && request.decisions.empty() ? 1 : 0;
    return inner_.evaluate(request);
  }
  const Objective& inner_;
};

class CountedFits final : public Learner {
 public:
  std::unique_ptr<Model> fit(const Features& features, const Objective& objective,
                             const FitOptions& options) const override {
    const CountedSteps counted(objective);
    auto model = inner->fit(features, counted, options);
    const std::scoped_lock lock(mutex);
    fits.emplace_back(features.rows(), counted.steps);
    return model;
  }

  std::shared_ptr<const Learner> inner;
  mutable std::mutex mutex;
  mutable std::vector<std::pair<size_t, int>> fits;  // Their rows and their steps.
};

TEST(Train, ThePapersWholeJobMakesItsFitsAtFullLength) {
  // Before its first epoch the network takes one more gradient, to measure its size.
  for (const auto& [model, steps] : {std::pair{"mlp", 200 + 1}, {"auto", 100}}) {
    JobOptions options = kChoice;
    options.method = "paper";
    options.model = model;
    const auto counter = std::make_shared<CountedFits>();
    size_t jobs = 0;
    const auto dispatcher = [&](const JobBatch& batch) {
      jobs += batch.size;
      dispatch({}, batch);
    };
    const auto counted = [&](const Learners& named) {
      counter->inner = named.at(0);
      return Learners{counter};
    };
    train(routes(options), options, {.dispatcher = dispatcher, .learners = counted});
    EXPECT_EQ(jobs, 236);
    // Then the winner and squared error on the same 56%, for the report, and the winner on all
    // rows.
    std::vector expected(236 + 2, std::pair<size_t, int>(28, steps));
    expected.emplace_back(50, steps);
    EXPECT_EQ(counter->fits, expected) << model;
  }
}

TEST(JobOptions, EveryOneSurvivesJsonAndAnUnknownOneIsRefused) {
  JobOptions options = kChoice;
  options.given_loss = {.kind = LossKind::given, .given = {Loss::quantile(0.25)}};
  options.problem.set["start"] = "charge";
  JobOptions::fields(options, [&]<class T>(const OptionInfo& option, T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      value = option.choices.empty() ? "cuda " + option.name : option.choices.back();
    } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
      value = {option.name};
    } else {
      value = T(3);
    }
  });
  auto saved = options.to_json();
  const auto usual = JobOptions().to_json();
  for (const auto& item : usual.items()) {
    EXPECT_NE(saved.at(item.key()), item.value()) << item.key();
  }
  EXPECT_EQ(JobOptions::from_json(saved).to_json(), saved);
  saved["sed"] = 1;
  EXPECT_THAT([&] { JobOptions::from_json(saved); }, Refuses("no option \"sed\""));
}

TEST(Descriptors, AgreeWithWhatTheyDescribe) {
  for (const LearnerKind& kind : learner_kinds()) {
    if (kind.name == "own") continue;  // Only Python can make that.
    EXPECT_EQ(make_learner(kind.name)->name(), kind.name);
  }
  for (const LossTraits& loss : loss_kinds()) {
    EXPECT_EQ(find_loss(LossChoice{loss.kind}.name()), &loss);
  }
  std::set<std::string> taken;
  JobOptions::fields(kChoice,
                     [&](const OptionInfo& option, const auto&) { taken.insert(option.name); });
  for (const ProblemKind& kind : problem_kinds()) {
    const std::string sentences = kind.action + kind.terms + kind.lone_action;
    for (const ProblemOption& option : kind.options) {
      EXPECT_EQ(find_problem_option(option.name)->type, option.type) << option.name;
      EXPECT_FALSE(taken.contains(option.name)) << option.name;
    }
    for (size_t at = 0; (at = sentences.find('{', at)) != std::string::npos; ++at) {
      const auto name = sentences.substr(at + 1, sentences.find('}', at) - at - 1);
      EXPECT_TRUE(name == "best" ||
                  std::ranges::count(kind.options, name, &ProblemOption::name) == 1)
          << name;
    }
  }
}

}  // namespace
}  // namespace pllf::test
