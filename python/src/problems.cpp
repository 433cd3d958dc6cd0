#include "pllf/problems.hpp"

#include "pllf/regret.hpp"
#include "solver.hpp"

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

Result solve(const Solver& solver, const Rectangle<double>& values) {
  return to_numpy(unlocked(solver.custom(), [&] {
    const auto rows = solver.arranged(values);
    return amounts_of(decide(solver.problem(), rows.data, rows.data.labels), rows);
  }));
}

Result regret(const Solver& solver, const Rectangle<double>& predicted,
              const Rectangle<double>& truth) {
  return to_numpy(unlocked(solver.custom(), [&] {
    const auto rows = solver.arranged(truth);
    return Hindsight(solver.problem(), rows.data)
        .regrets(rows.data.grouped() ? solver.arranged(predicted).data.labels
                                     : matrix_of(predicted));
  }));
}

}  // namespace

Solver::Solver(Description description, const std::vector<std::string>& items, const Frame& known,
               const std::string& group, const std::string& item)
    : description_(std::move(description)), targets_(group.empty() ? items.size() : 1) {
  const auto own = description_.custom();
  const nb::gil_scoped_release released;
  Schema schema{.layout = {.group = group, .item = item}, .targets = items, .items = items};
  if (schema.grouped()) {
    schema.targets = {"y"};
    schema.items = Schema::items_in(known.table, item);
  }
  layout_ = schema.read(known.table, Schema::Use::predicting);
  problem_ = TableProblem(description_.spec, schema, known.table, layout_, own).shared();
  layout_.data.features = {};
}

DecisionRows Solver::arranged(const Rectangle<double>& values,
                              const std::vector<size_t>& rows) const {
  require(values.shape(1) == targets_,
          layout_.data.grouped() ? concat("a long table has one column of labels")
                                 : concat("the problem has ", targets_, " items"),
          ", but the values have ", values.shape(1), " columns");
  const size_t known = layout_.source.size();
  const size_t wanted = rows.empty() ? known : rows.size();
  require(!needs_rows() || values.shape(0) == wanted, "there are ", values.shape(0),
          " rows of values, but ", wanted, " rows of what is known");
  if (layout_.data.grouped()) {
    DecisionRows all = layout_;
    all.data.labels = matrix_of(values).select(all.source);
    return all;
  }
  for (const size_t row : rows) {
    require(!needs_rows() || row < known, "there is no row ", row, " among the ", known,
            " that are known");
  }
  const auto& all = layout_.data.known;
  return {.data = {.labels = matrix_of(values), .known = rows.empty() ? all : all.select(rows)},
          .source = index_range(0, values.shape(0))};
}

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
      .def(nb::init<Description, const std::vector<std::string>&, const Frame&, const std::string&,
                    const std::string&>())
      .def_prop_ro("needs_rows", &Solver::needs_rows)
      .def("solve", solve)
      .def("regret", regret);
}

}  // namespace pllf::python
