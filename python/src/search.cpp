#include <future>

#include "bindings.hpp"
#include "pllf/progress.hpp"
#include "pllf/refit.hpp"
#include "pllf/train.hpp"

namespace pllf::python {
namespace {

using namespace nb::literals;
using nlohmann::json;

// Runs `work` on another thread, while this one looks out for Ctrl-C and calls `meanwhile`. Needs
// the GIL.
void interruptibly(std::stop_source& abandon, const std::function<void()>& work,
                   const std::function<void()>& meanwhile) {
  auto running = std::async(std::launch::async, work);
  const auto wait = [&] { return running.wait_for(std::chrono::milliseconds(50)); };
  try {
    for (bool done = false; !done; meanwhile()) {
      done = unlocked(wait) == std::future_status::ready;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
  } catch (...) {
    abandon.request_stop();
    unlocked([&] { running.wait(); });
    throw;
  }
  running.get();
}

// Lines of progress, which the search's threads leave for Python's own: a notebook shows what comes
// from others in the wrong cell.
class Mailbox {
 public:
  void post(double done, std::string line) {
    const std::scoped_lock lock(mutex_);
    if (!line.empty()) lines_.emplace_back(done, std::move(line));
  }
  auto take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(lines_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<std::pair<double, std::string>> lines_;
};

// One search or refit: where it is led, or on a worker that runs its jobs.
class Training {
 public:
  // `options` is the JSON of `JobOptions`. With a `recipe`, that folder's is fitted to the problem.
  Training(const Frame& frame, Description problem, const std::string& options,
           const RowFolds& folds, const std::optional<std::filesystem::path>& recipe)
      : problem_(std::move(problem)), options_(JobOptions::from_json(json::parse(options))) {
    const auto custom = problem_.custom(abandon_.get_token());
    const nb::gil_scoped_release released;
    options_.problem = problem_.spec;
    if (recipe) (recipe_ = RecipeFile::read(*recipe))->problem = {};
    training_.emplace(frame.table, options_, custom, recipe_ ? &*recipe_ : nullptr);
    hooks_ = {.abandon = abandon_.get_token(), .folds = decision_folds(folds, training_->rows)};
  }

  // Writes the model into `folder`, and returns its evidence. The `destination` is the folder that
  // it is meant for or replaces, if any. `dispatch(jobs, accept, stopped)` sees to a batch
  // elsewhere, and `show(done, line)` to the progress; either may be None.
  std::string run(const std::filesystem::path& folder, const std::string& destination,
                  const std::vector<std::string>& uninstalled, nb::handle dispatch, nb::handle show,
                  bool bar) {
    JobHooks hooks = hooks_;
    hooks.resume = destination;
    hooks.uninstalled = uninstalled;
    if (!dispatch.is_none()) {
      require(options_.method != "paper", "the paper's method takes no executor");
      hooks.dispatcher = [&](const JobBatch& batch) { send(batch, dispatch); };
    }
    // The user's own solver or estimator may be tied to this thread.
    const bool here = options_.thread_count() == 1 && dispatch.is_none() &&
                      (!problem_.solve.is_none() || !options_.own_learners.empty());
    Mailbox mail;
    const auto deliver = [&] {
      for (const auto& [done, line] : mail.take()) {
        if (!show.is_none()) show(done, line);
      }
    };
    ProgressText text("Tuning", bar);
    hooks.progress = [&](const Progress& progress) {
      mail.post(progress.done, text.next(progress));
      if (!here) return;
      const nb::gil_scoped_acquire locked;
      deliver();
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    };
    hooks.note = [&](const std::string& line) { mail.post(0, line); };

    json result;
    const bool too_few = training_->rows.data.decisions() < kFewestDecisions;
    const auto work = [&] {
      const TrainedModel trained = recipe_   ? refit(*training_, *recipe_, options_, destination)
                                   : too_few ? without_search()
                                             : train(*training_, options_, hooks);
      trained.save(folder);
      result = trained.evidence();
    };
    if (here) {
      unlocked([&] { with_threads(1, work); });
    } else {
      interruptibly(abandon_, work, deliver);
    }
    result["warnings"] = training_->warnings;
    if (too_few) {
      result["warnings"].push_back(
          "there are too few decisions to search on, so a ridge regression was fitted");
    }
    return result.dump();
  }

  std::pair<Result, Result> run_job(const std::string& text) {
    auto result = unlocked([&] {
      const auto job = json::parse(text);
      const auto recipe = RecipeFile{.fit = job.at("recipe")}.recipe({}, options_.device);
      JobResult own;
      with_threads(1, [&] {
        std::call_once(prepared_, [&] {
          worker_.emplace(training_->rows.data, *training_->problem,
                          search_options(*training_, options_, hooks_));
        });
        own = worker_->run({recipe.members.at(0), job.at("split")});
      });
      return own;
    });
    return {to_numpy(std::move(result.scores)),
            to_numpy(std::vector<double>(result.predictions.begin(), result.predictions.end()))};
  }

 private:
  // scikit-learn expects any estimator to fit a handful of rows.
  TrainedModel without_search() const {
    constexpr double kPenalty = 0.1;
    const Candidate ridge{.learner = ridge_pilots().at(kPenalty), .pilot = {.penalty = kPenalty}};
    const auto losses = options_.losses();
    const bool plain = (options_.model == "auto" || options_.model == ridge.learner->name()) &&
                       options_.own_learners.empty() &&
                       (losses.empty() || losses[0] == ridge.loss) && options_.method == "auto" &&
                       hooks_.folds.empty() && !options_.folds && options_.gap == 0 &&
                       !training_->rows.data.has_sides();
    require(plain, "there are ", training_->rows.data.decisions(),
            " decisions, but a search with these parameters needs at least ", kFewestDecisions);
    return fit_recipe(*training_, {.fit = RecipeFile::to_json({{ridge}})}, options_);
  }

  static void send(const JobBatch& batch, nb::handle dispatch) {
    std::vector<std::string> jobs;
    for (const Job& job : batch.jobs) {
      jobs.push_back(
          json{{"recipe", RecipeFile::to_json({{job.candidate}})}, {"split", job.split}}.dump());
    }
    const auto accept = [&](size_t j, const Array<const double>& scores,
                            const Array<const double>& predictions) {
      const auto first = span_of(scores);
      const auto second = span_of(predictions);
      batch.accept(
          j, {{first.begin(), first.end()}, std::vector<float>(second.begin(), second.end())});
    };
    const nb::gil_scoped_acquire locked;
    dispatch(jobs, nb::cpp_function(accept),
             nb::cpp_function([&] { return batch.stop.stop_requested(); }));
  }

  Description problem_;
  JobOptions options_;
  std::stop_source abandon_;
  std::optional<RecipeFile> recipe_;
  std::optional<TrainingTable> training_;
  JobHooks hooks_;
  std::once_flag prepared_;
  std::optional<FoldWorker> worker_;
};

}  // namespace

std::vector<size_t> decision_of_rows(const Dataset& data, std::span<const size_t> source) {
  std::vector<size_t> decision_of(data.rows());
  for (size_t i = 0; i < data.decisions(); ++i) {
    for (size_t row = data.first_row(i); row < data.first_row(i + 1); ++row) {
      decision_of[source.empty() ? row : source[row]] = i;
    }
  }
  return decision_of;
}

std::vector<Fold> decision_folds(const RowFolds& given, const DecisionRows& rows) {
  const auto decision_of = decision_of_rows(rows.data, rows.source);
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

void bind_search(nb::module_& module) {
  nb::class_<Training>(module, "Training")
      .def(nb::init<const Frame&, Description, const std::string&, const RowFolds&,
                    const std::optional<std::filesystem::path>&>(),
           "frame"_a, "problem"_a, "options"_a, "folds"_a, "recipe"_a.none(),
           nb::keep_alive<1, 2>())
      .def("run", &Training::run, "folder"_a, "destination"_a, "uninstalled"_a, "dispatch"_a.none(),
           "show"_a.none(), "bar"_a)
      .def("run_job", &Training::run_job);
}

}  // namespace pllf::python
