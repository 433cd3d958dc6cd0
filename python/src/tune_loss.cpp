#include "pllf/tune_loss.hpp"

#include "pllf/progress.hpp"
#include "pllf/recipe_file.hpp"
#include "pllf/shared_dates.hpp"
#include "solver.hpp"

namespace pllf::python {
namespace {

using namespace nb::literals;
using nlohmann::json;

json figures(const Estimate& e) { return {e.mean, e.low, e.high}; }

json to_json(const TunedLoss& tuned) {
  json tried = json::array();
  for (const auto& one : tuned.tried) tried.push_back({one.description, one.regret});
  return {{"loss", loss_to_json(tuned.loss)},
          {"summary", tuned.summary()},
          {"regret", figures(tuned.regret)},
          {"squared_error", figures(tuned.squared_error.regret)},
          {"gain", figures(tuned.squared_error.gain)},
          {"decisions", tuned.judged},
          {"tried", tried},
          {"history", tuned.history}};
}

// `run(jobs, accept)` gets each job as its loss with the rows to fit on and to predict. `features`
// is searched for dates that the folds must not part.
std::string tune(const Solver& solver, const Rectangle<double>& labels,
                 const std::vector<double>& weights, const Frame* features, const RowFolds& folds,
                 size_t count, const std::vector<std::string>& losses, bool ga, std::uint64_t seed,
                 nb::handle run, nb::handle show, bool bar) {
  return unlocked(solver.custom(), [&] {
    DecisionRows rows = solver.arranged(labels);
    Dataset& data = rows.data;
    if (!weights.empty()) data.weights = rows.arranged(weights);
    TuneLossOptions options{.folds = decision_folds(folds, rows), .seed = seed};
    if (folds.empty()) {
      if (auto shared = features ? SharedDates::find(features->table, {}, rows) : std::nullopt) {
        data.dates = std::move(shared->dates);
      }
      options.folds = contiguous_folds(data, count > 0 ? count : kUsualFolds);
    }
    for (const auto& loss : losses) options.losses.push_back(loss_from_json(json::parse(loss)));
    if (ga) options.ga.emplace();
    ProgressText text("Tuning the loss", bar);
    options.progress = [&](const Progress& progress) {
      const auto line = text.next(progress);
      const nb::gil_scoped_acquire locked;
      if (!show.is_none() && !line.empty()) show(progress.done, line);
    };

    const auto rows_of = [&](const std::vector<size_t>& decisions) {
      auto own = data.rows_of(decisions);
      for (size_t& row : own) row = rows.source[row];
      return own;
    };
    const auto runner = [&](std::span<const LossJob> jobs, const auto& accept) {
      const nb::gil_scoped_acquire locked;
      std::map<const Fold*, nb::object> splits;
      nb::list listed;
      for (const auto& [loss, fold] : jobs) {
        auto& split = splits[fold];
        if (!split) split = nb::make_tuple(rows_of(fold->training), rows_of(fold->validation));
        listed.append(nb::make_tuple(loss_to_json(loss).dump(), split));
      }
      run(listed, nb::cpp_function([&](size_t j, const Rectangle<double>& predictions) {
            unlocked([&] { accept(j, matrix_of(predictions)); });
          }));
    };
    return to_json(search_losses(Hindsight(solver.problem(), data), runner, options)).dump();
  });
}

}  // namespace

void bind_tune_loss(nb::module_& module) {
  module.def("tune_loss", tune, "solver"_a, "labels"_a, "weights"_a, "features"_a.none(), "folds"_a,
             "count"_a, "losses"_a, "ga"_a, "seed"_a, "run"_a, "show"_a.none(), "bar"_a);
}

}  // namespace pllf::python
