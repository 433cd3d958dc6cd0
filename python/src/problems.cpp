#include "pllf/problems.hpp"

#include "bindings.hpp"
#include "pllf/decision_losses.hpp"
#include "pllf/shared_dates.hpp"
#include "pllf/tune_loss.hpp"

namespace pllf::python {
namespace {

using namespace nb::literals;

// Calls a user's function with these arrays, and then the known values if there are any.
nb::object call(nb::handle function, const Instance& instance,
                std::initializer_list<std::span<const double>> arrays) {
  nb::list arguments;
  for (const auto values : arrays) {
    arguments.append(to_numpy(std::vector(values.begin(), values.end())));
  }
  if (!instance.known.empty()) {
    const size_t rows = instance.grouped ? instance.items : 1;
    std::vector known(instance.known.begin(), instance.known.end());
    arguments.append(instance.grouped ? to_numpy(Matrix<double>(rows, known.size() / rows, known))
                                      : to_numpy(known));
  }
  return function(*arguments);
}

// A problem on wide arrays, for use without a model. Each call names its rows of the known table.
class Solver {
 public:
  Solver(Description description, const std::vector<std::string>& items, const Frame& known)
      : description_(std::move(description)), items_(items.size()) {
    DecisionRows rows{.data = {.labels = {known.table.rows(), items_}},
                      .source = index_range(0, known.table.rows())};
    const Schema schema{.targets = items, .items = items};
    const auto custom = description_.custom();
    problem_ = unlocked([&] {
      return TableProblem(description_.spec, schema, known.table, rows, custom).shared();
    });
    known_ = std::move(rows.data.known);
  }

  Result solve(const Rectangle<double>& values, const std::vector<size_t>& rows) const {
    return to_numpy(run([&] {
      const DecisionRows all{dataset(values, rows)};
      return amounts_of(decide(*problem_, all.data, all.data.labels), all);
    }));
  }

  Result regret(const Rectangle<double>& predicted, const Rectangle<double>& truth,
                const std::vector<size_t>& rows) const {
    return to_numpy(run([&] {
      const Dataset data = dataset(truth, rows);
      return Hindsight(*problem_, data).regrets(matrix_of(predicted));
    }));
  }

  double spo_plus(const Rectangle<double>& predicted, const Rectangle<double>& truth,
                  const std::vector<size_t>& rows, const Array<double>& gradient) const {
    return run([&] {
      const Dataset data = dataset(truth, rows);
      const Hindsight hindsight(*problem_, data);
      return SpoPlus(hindsight).evaluate(
          {.predictions = span_of(predicted), .gradient = span_of(gradient)});
    });
  }

  std::vector<Loss> tune_loss(const Rectangle<double>& truth, const nb::callable& train,
                              const RowFolds& given, size_t count, const Frame* features) const {
    std::vector<Fold> folds;
    for (const auto& [training, validation] : given) folds.push_back({training, validation});
    const Trainer trainer = [&](const std::vector<Loss>& losses, const Fold& fold) {
      const nb::gil_scoped_acquire locked;
      return matrix_of(nb::cast<Rectangle<double>>(train(losses, fold.training, fold.validation)));
    };
    return run([&] {
      DecisionRows rows{.data = dataset(truth, {}), .source = index_range(0, truth.shape(0))};
      Dataset& data = rows.data;
      if (folds.empty()) {
        if (auto shared = features ? SharedDates::find(features->table, {}, rows) : std::nullopt) {
          data.dates = std::move(shared->dates);
        }
        folds = contiguous_folds(data, count > 0 ? count : kUsualFolds);
      }
      return pllf::tune_loss(Hindsight(*problem_, data), trainer, folds);
    });
  }

 private:
  // A user's own solver stays on this thread, where Ctrl-C reaches it.
  template <class Work>
  std::invoke_result_t<Work> run(Work work) const {
    const int threads = description_.solve.is_none() ? 0 : 1;
    const nb::gil_scoped_release released;
    std::optional<std::invoke_result_t<Work>> result;
    with_threads(threads, [&] { result = work(); });
    return std::move(*result);
  }

  Dataset dataset(const Rectangle<double>& values, const std::vector<size_t>& rows) const {
    require(values.shape(1) == items_, "the problem has ", items_, " items, but the values have ",
            values.shape(1), " columns");
    for (const size_t row : rows) {
      require(known_.empty() || row < known_.rows(), "there is no row ", row, " among the ",
              known_.rows(), " that are known");
    }
    return {.labels = matrix_of(values), .known = rows.empty() ? known_ : known_.select(rows)};
  }

  Description description_;
  size_t items_;
  std::shared_ptr<const Problem> problem_;
  Matrix<double> known_;
};

}  // namespace

// It holds the functions without counting a reference, since it may end without the GIL.
std::shared_ptr<const Problem> Description::custom(const std::stop_token& stop) const {
  if (solve.is_none()) return nullptr;
  CustomProblem::Options options{.maximize = spec.options.contains("maximize")};
  options.solve = [function = nb::handle(solve), stop](const Instance& instance,
                                                       std::span<const double> values) {
    require(!stop.stop_requested(), "the search was abandoned");
    const nb::gil_scoped_acquire locked;
    const auto decision = nb::cast<Array<const double>>(call(function, instance, {values}));
    return std::vector(decision.data(), decision.data() + decision.size());
  };
  if (!cost.is_none()) {
    options.cost = [function = nb::handle(cost)](const Instance& instance,
                                                 std::span<const double> values,
                                                 std::span<const double> decision) {
      const nb::gil_scoped_acquire locked;
      return static_cast<double>(nb::float_(call(function, instance, {values, decision})));
    };
  }
  return std::make_shared<CustomProblem>(options);
}

Matrix<double> amounts_of(const Decisions& decisions, const DecisionRows& rows) {
  const Dataset& data = rows.data;
  std::vector<double> amounts;
  for (size_t i = 0; i < decisions.size(); ++i) {
    const auto own = data.grouped() ? decisions[i].first(data.row_count(i)) : decisions[i];
    amounts.insert(amounts.end(), own.begin(), own.end());
  }
  const size_t width = amounts.size() / std::max<size_t>(data.rows(), 1);
  Matrix<double> result(data.rows(), width, std::move(amounts));
  return rows.source.empty() ? result : rows.in_table_order(result);
}

void bind_problems(nb::module_& module) {
  using Words = std::map<std::string, std::string>;
  nb::class_<Description>(module, "Description")
      .def(
          "__init__",
          [](Description* self, Words options, Words set,
             const std::map<std::string, nb::bytes>& files, nb::object solve, nb::object cost) {
            new (self) Description{
                {std::move(options), std::move(set)}, std::move(solve), std::move(cost)};
            for (const auto& [option, content] : files) {
              self->spec.held[option] =
                  std::make_shared<std::string>(content.c_str(), content.size());
            }
          },
          "options"_a, "set"_a, "files"_a, "solve"_a.none(), "cost"_a.none());
  nb::class_<Solver>(module, "Solver")
      .def(nb::init<Description, const std::vector<std::string>&, const Frame&>())
      .def("solve", &Solver::solve)
      .def("regret", &Solver::regret)
      .def("spo_plus", &Solver::spo_plus)
      .def("tune_loss", &Solver::tune_loss, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none());
}

}  // namespace pllf::python
