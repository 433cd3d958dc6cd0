#include "bindings.hpp"
#include "pllf/names.hpp"
#include "pllf/target_check.hpp"
#include "pllf/validation.hpp"

namespace pllf::python {
namespace {

struct Applied {
  Applied(const SavedModel& model, const Frame& frame, Schema::Use use)
      : rows(model.schema.read(frame.table, use)), predictions(model.predict(frame.table, rows)) {
    if (use == Schema::Use::evaluating) TargetCheck::whole(model.schema, frame.table, rows);
    for (const auto& [column, notice] : rows.notices) {
      const nb::gil_scoped_acquire locked;
      if (PyErr_WarnEx(PyExc_UserWarning, notice.c_str(), 2) != 0) throw nb::python_error();
    }
  }

  DecisionRows rows;
  Matrix<double> predictions;
};

auto with_problem(const SavedModel& model, const Frame& frame, const Description& given,
                  Schema::Use use, int threads, auto work) {
  const auto custom = given.custom();
  const nb::gil_scoped_release released;
  Applied applied(model, frame, use);
  const TableProblem bound = model.bind_problem(given.spec, frame.table, applied.rows, custom);
  std::optional<decltype(work(bound, applied))> result;
  with_threads(custom ? 1 : threads, [&] { result = work(bound, applied); });
  return std::move(*result);
}

}  // namespace

void bind_model(nb::module_& module) {
  using enum Schema::Use;
  nb::class_<SavedModel>(module, "Model")
      .def("__init__",
           [](SavedModel* self, const std::filesystem::path& folder) {
             new (self) SavedModel(unlocked([&] { return load_model(folder); }));
           })
      .def_prop_ro("targets", [](const SavedModel& model) { return model.schema.targets; })
      .def_prop_ro("problem", [](const SavedModel& model) { return model.problem.options; })
      .def_prop_ro("columns",
                   [](const SavedModel& model) { return model.schema.needed_columns(predicting); })
      .def("predict",
           [](const SavedModel& model, const Frame& frame) {
             return to_numpy(unlocked([&] {
               const Applied applied(model, frame, predicting);
               return applied.rows.in_table_order(applied.predictions);
             }));
           })
      .def(
          "decide",
          [](const SavedModel& model, const Frame& frame, const Description& problem, int threads) {
            auto [amounts, names] = with_problem(
                model, frame, problem, predicting, threads,
                [&](const TableProblem& bound, const Applied& on) {
                  return std::pair(
                      amounts_of(decide(bound.problem(), on.rows.data, on.predictions), on.rows),
                      model.schema.grouped() ? model.schema.targets : bound.variables());
                });
            return std::pair(to_numpy(std::move(amounts)), names);
          })
      .def("regret", [](SavedModel model, const Frame& frame, const Description& problem,
                        const std::string& weights, int threads) {
        if (!weights.empty()) model.schema.layout.sample_weight = weights;
        return with_problem(
            model, frame, problem, evaluating, threads,
            [](const TableProblem& bound, const Applied& on) {
              const double regret = Hindsight(bound.problem(), on.rows.data).regret(on.predictions);
              require(!std::isnan(regret),
                      "no decision has all its targets, so regret cannot be scored");
              return regret;
            });
      });
  module.def("read_model", [](const std::filesystem::path& folder) {
    nb::dict files;
    for (const auto& [name, content] : unlocked([&] { return read_model_files(folder); })) {
      files[name.c_str()] = nb::bytes(content.data(), content.size());
    }
    return files;
  });
  module.def(
      "copy_model",
      [](const std::filesystem::path& from, const std::filesystem::path& to,
         const Description* problem) {
        copy_model(from, to, problem ? std::optional(problem->spec) : std::nullopt);
      },
      nb::arg(), nb::arg(), nb::arg().none(), Unlocked());
  module.def("fold", [](const std::string& name) { return fold(name); });
}

}  // namespace pllf::python
