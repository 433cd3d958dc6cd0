#include <future>

#include "bindings.hpp"
#include "pllf/learners.hpp"
#include "pllf/linear.hpp"
#include "pllf/summary.hpp"

namespace pllf::python {
namespace {

using namespace nb::literals;
using nlohmann::json;

// Runs `work` on another thread, while this one looks out for Ctrl-C. Needs the GIL.
void interruptibly(std::stop_source& abandon, const std::function<void()>& work) {
  auto running = std::async(std::launch::async, work);
  const auto wait = [&] { return running.wait_for(std::chrono::milliseconds(50)); };
  while (unlocked(wait) != std::future_status::ready) {
    if (PyErr_CheckSignals() == 0) continue;
    const auto interrupt = std::make_exception_ptr(nb::python_error());
    abandon.request_stop();
    unlocked([&] { running.wait(); });
    std::rethrow_exception(interrupt);
  }
  running.get();
}

std::vector<Fold> decision_folds(const RowFolds& given, const Rows& rows) {
  std::vector<size_t> decision_of(rows.source.size());
  for (size_t i = 0; i < rows.data.decisions(); ++i) {
    for (size_t k = 0; k < rows.data.row_count(i); ++k) {
      decision_of[rows.source[rows.data.first_row(i) + k]] = i;
    }
  }
  const auto decisions = [&](const std::vector<size_t>& chosen) {
    std::map<size_t, size_t> counts;
    for (const size_t row : chosen) {
      require(row < decision_of.size(), "cv names row ", row, " of ", decision_of.size());
      ++counts[decision_of[row]];
    }
    std::vector<size_t> result;
    for (const auto& [i, count] : counts) {
      require(count == rows.data.row_count(i),
              "cv splits a decision's rows or repeats one; split by groups, as GroupKFold does");
      result.push_back(i);
    }
    return result;
  };
  std::vector<Fold> folds;
  for (const auto& [training, validation] : given) {
    folds.push_back({decisions(training), decisions(validation)});
  }
  return folds;
}

json to_json(const Estimate& e) { return {{"mean", e.mean}, {"low", e.low}, {"high", e.high}}; }
json to_json(const Comparison& c) {
  return {{"regret", to_json(c.regret)}, {"gain", to_json(c.gain)}};
}

json evidence(const History& history, const Outcome& outcome) {
  json result{{"summary", outcome.summary}, {"warnings", history.warnings}};
  if (!outcome.searched || outcome.searched->judged == 0) return result;
  const TuneSummary& s = *outcome.searched;
  result["validation"] = {{"decisions", s.judged},
                          {"regret", to_json(s.regret)},
                          {"kept_baseline", s.kept_baseline},
                          {"kept_levels", s.kept_levels},
                          {"no_features", to_json(s.no_features)}};
  if (s.squared_error) result["validation"]["squared_error"] = to_json(*s.squared_error);
  return result;
}

// One default search: where it is led, or on a worker that runs its jobs.
class Search {
 public:
  // `settings` is JSON, with the layout under "table".
  Search(const Frame& frame, Description problem, const std::string& settings,
         const RowFolds& folds, const std::vector<Loss>& losses)
      : problem_(std::move(problem)) {
    const auto given = json::parse(settings);
    const auto custom = problem_.custom(abandon_.get_token());
    const nb::gil_scoped_release released;
    history_.emplace(frame.table, layout_from_json(given.at("table")), problem_.spec, custom);
    choices_ = {.model = given.at("model"),
                .loss = given.at("loss"),
                .device = given.at("device"),
                .gap = given.at("gap"),
                .folds = given.at("folds"),
                .single = given.at("single"),
                .options = {.seed = given.at("seed"),
                            .threads = given.at("threads"),
                            .folds = decision_folds(folds, history_->rows),
                            .time_limit = given.at("time_limit"),
                            .abandon = abandon_.get_token()}};
    if (!losses.empty()) choices_.options.losses = {{.kind = LossKind::given, .given = losses}};
    const Dataset& data = history_->rows.data;
    if (choices_.model == "auto" && !given.at("has_xgboost")) {
      choices_.learners = {ridge_path(), search_learners("mlp", data, choices_.device)[0]};
    }
  }

  bool too_few() const { return history_->rows.data.decisions() < kFewestDecisions; }

  // `dispatch(jobs, accept, stopped)` sees to a batch elsewhere, or is None.
  std::string run(const std::filesystem::path& folder, nb::handle dispatch) {
    Choices choices = choices_;
    if (!dispatch.is_none()) {
      choices.options.dispatcher = [&](const JobBatch& batch) { send(batch, dispatch); };
    }
    json result;
    interruptibly(abandon_, [&] {
      const Outcome outcome = too_few() ? without_search() : train(*history_, choices);
      save_model(outcome.model, outcome.extras, folder);
      result = evidence(*history_, outcome);
    });
    return result.dump();
  }

  std::pair<Result, Result> run_job(const std::string& text) {
    auto result = unlocked([&] {
      const auto job = json::parse(text);
      const auto recipe = RecipeFile{.fit = job.at("recipe")}.recipe({}, choices_.device);
      JobResult own;
      with_threads(1, [&] {
        std::call_once(prepared_, [&] {
          worker_.emplace(history_->rows.data, *history_->problem,
                          search_options(*history_, choices_));
        });
        own = worker_->run({recipe.members.at(0), job.at("fold"), job.at("every_stage")});
      });
      return own;
    });
    return {to_numpy(std::move(result.scores)), to_numpy(std::move(result.predictions))};
  }

 private:
  // scikit-learn expects any estimator to fit a handful of rows.
  Outcome without_search() const {
    const bool plain = (choices_.model == "auto" || choices_.model == "linear") &&
                       (choices_.loss == "auto" || choices_.loss == "squared") &&
                       choices_.options.losses.empty() && choices_.options.folds.empty() &&
                       choices_.folds == 0 && choices_.gap == 0 && choices_.device == "cpu";
    require(plain, "there are ", history_->rows.data.decisions(),
            " decisions, but a search with these "
            "parameters needs at least ",
            kFewestDecisions);
    constexpr double kPenalty = 0.1;
    const Candidate ridge{
        .learner = std::make_shared<LinearLearner>(LinearOptions{.penalties = {kPenalty}}),
        .pilot = {.penalty = kPenalty}};
    return retrain(*history_, {.fit = RecipeFile::to_json({{ridge}})}, {});
  }

  static void send(const JobBatch& batch, nb::handle dispatch) {
    std::vector<std::string> jobs;
    for (const Job& job : batch.jobs) {
      jobs.push_back(json{{"recipe", RecipeFile::to_json({{job.candidate}})},
                          {"fold", job.fold},
                          {"every_stage", job.every_stage}}
                         .dump());
    }
    const auto accept = [&](size_t j, const Array<const double>& scores,
                            const Array<const double>& predictions) {
      const auto copy = [](auto values) { return std::vector(values.begin(), values.end()); };
      batch.accept(j, {copy(span_of(scores)), copy(span_of(predictions))});
    };
    const nb::gil_scoped_acquire locked;
    dispatch(jobs, nb::cpp_function(accept),
             nb::cpp_function([&] { return batch.stop.stop_requested(); }));
  }

  Description problem_;
  std::stop_source abandon_;
  std::optional<History> history_;
  Choices choices_;
  std::once_flag prepared_;
  std::optional<FoldWorker> worker_;
};

}  // namespace

void bind_search(nb::module_& module) {
  nb::class_<Search>(module, "Search")
      .def(nb::init<const Frame&, Description, const std::string&, const RowFolds&,
                    const std::vector<Loss>&>(),
           nb::keep_alive<1, 2>())
      .def_prop_ro("too_few", &Search::too_few)
      .def("run", &Search::run, "folder"_a, "dispatch"_a.none())
      .def("run_job", &Search::run_job);
}

}  // namespace pllf::python
