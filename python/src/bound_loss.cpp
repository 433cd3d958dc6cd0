#include "bound_loss.hpp"

#include "pllf/boosting.hpp"
#include "pllf/recipe_file.hpp"
#include "pllf/xgb/objective.hpp"
#include "solver.hpp"

namespace pllf::python {
namespace {

using namespace nb::literals;

// Each of its decisions is one row, so a request names rows.
class ByRows final : public Objective {
 public:
  // `places` has the inner objective's row for each of these.
  ByRows(std::shared_ptr<const Objective> inner, std::unique_ptr<const Dataset> rows,
         std::vector<size_t> places, std::span<const double> start)
      : Objective(*rows),
        inner_(std::move(inner)),
        rows_(std::move(rows)),
        places_(std::move(places)),
        start_(start.begin(), start.end()) {}

  size_t smoothing_size() const override { return inner_->smoothing_size(); }
  std::vector<double> smoothing(std::span<const double> predictions,
                                const AllReduce& reduce) const override {
    require(predictions.size() == data().labels.size(), "there are ", predictions.size(),
            " predictions for ", data().labels.size(), " labels");
    return inner_->smoothing(gathered(predictions, {}).predictions, reduce);
  }
  std::vector<double> constant(std::span<const double> start,
                               const AllReduce& reduce) const override {
    return inner_->constant(start.empty() ? start_ : gathered(start, {}).predictions, reduce);
  }

 private:
  struct Gathered {
    std::vector<size_t> decisions, positions;  // The latter per row of those, in the request.
    std::vector<double> predictions;
  };

  Gathered gathered(std::span<const double> predictions, std::span<const size_t> rows) const {
    const Dataset& all = inner_->data();
    const size_t targets = all.targets();
    Gathered result{.positions = index_range(0, predictions.size() / targets)};
    const auto place = [&](size_t k) { return places_[rows.empty() ? k : rows[k]]; };
    if (rows.empty()) {
      for (size_t k = 0; k < places_.size(); ++k) result.positions[places_[k]] = k;
    } else if (!all.grouped()) {
      for (size_t k = 0; k < rows.size(); ++k) result.decisions.push_back(place(k));
    } else {
      std::ranges::sort(result.positions, {}, place);
      for (size_t k = 0; k < rows.size();) {
        const size_t i = std::ranges::upper_bound(all.starts, place(result.positions[k])) -
                         all.starts.begin() - 1;
        result.decisions.push_back(i);
        for (size_t row = all.first_row(i); row < all.first_row(i + 1); ++row, ++k) {
          require(
              k < rows.size() && place(result.positions[k]) == row,
              "this loss needs each decision's rows once and together, but the mini-batch parts "
              "one or repeats it; draw the batches with the bound loss's `batches`");
        }
      }
    }
    result.predictions.reserve(predictions.size());
    for (const size_t k : result.positions) {
      for (size_t t = 0; t < targets; ++t) {
        result.predictions.push_back(predictions[k * targets + t] +
                                     (start_.empty() ? 0 : start_[place(k) * targets + t]));
      }
    }
    return result;
  }

  double compute(const Request& request) const override {
    const auto [decisions, positions, predictions] =
        gathered(request.predictions, request.decisions);
    std::vector<double> gradient(request.gradient.size());
    std::vector<double> curvature(request.curvature.size());
    const double value = inner_->evaluate(
        {predictions, decisions, gradient, curvature, request.smoothing, request.seed});
    const size_t targets = data().targets();
    for (size_t k = 0, from = 0; k < positions.size(); ++k) {
      for (size_t i = positions[k] * targets; i < (positions[k] + 1) * targets; ++i, ++from) {
        if (!gradient.empty()) request.gradient[i] = gradient[from];
        if (!curvature.empty()) request.curvature[i] = curvature[from];
      }
    }
    return value;
  }

  std::shared_ptr<const Objective> inner_;
  std::unique_ptr<const Dataset> rows_;
  std::vector<size_t> places_;
  std::vector<double> start_;
};

struct Memory {
  std::shared_ptr<LossMemory> shared = std::make_shared<LossMemory>();
};

// `costs` has any of the weights, scales, under and over, each with the labels' rows.
Bound bind_loss(const Solver& solver, const std::string& loss, const Rectangle<double>& labels,
                const std::vector<size_t>& chosen,
                const std::map<std::string, Rectangle<double>>& costs, const Memory* memory) {
  struct Held {
    DecisionRows rows;
    std::shared_ptr<const Objective> objective;
  };
  const auto held = std::make_shared<Held>();
  unlocked(solver.custom(), [&] {
    auto& [rows, objective] = *held;
    rows = solver.arranged(labels, chosen);
    const auto given = [&](const char* name) {
      if (!costs.contains(name)) return Matrix<double>();
      require(costs.at(name).shape(0) == labels.shape(0), "there are ", labels.shape(0),
              " rows of labels, but ", costs.at(name).shape(0), " of ", name);
      return matrix_of(costs.at(name)).select(rows.source);
    };
    rows.data.under = given("under");
    rows.data.over = given("over");
    std::ranges::copy(given("weights"), std::back_inserter(rows.data.weights));
    std::ranges::copy(given("scale"), std::back_inserter(rows.data.scales));
    objective = make_objective(loss_from_json(nlohmann::json::parse(loss)), solver.problem(),
                               rows.data, memory != nullptr ? memory->shared : nullptr);
    return true;
  });
  Bound bound({held, held->objective.get()}, held->rows.source, {}, solver.custom());
  bound.owner = nb::find(solver);
  return bound;
}

std::vector<double> doubles(const Array<const float>& values) {
  return {values.data(), values.data() + values.size()};
}

}  // namespace

Bound::Bound(std::shared_ptr<const Objective> own, std::span<const size_t> source,
             std::span<const double> start, bool stays_here)
    : decision_of(decision_of_rows(own->data(), source)), here(stays_here) {
  const Dataset& data = own->data();
  if (!data.grouped() && start.empty()) {
    by_rows = std::move(own);
    return;
  }
  auto places = index_range(0, data.rows());
  for (size_t row = 0; row < source.size(); ++row) places[source[row]] = row;
  auto rows = std::make_unique<Dataset>(Dataset{.labels = data.labels});
  for (size_t i = 0; i < start.size(); ++i) rows->labels[i] -= start[i];
  rows->labels = rows->labels.select(places);
  for (size_t k = 0; k < data.weights.size(); ++k) rows->weights.push_back(data.weights[places[k]]);
  by_rows = std::make_shared<ByRows>(std::move(own), std::move(rows), std::move(places), start);
}

const Objective& Bound::objective() const {
  require(by_rows != nullptr, "this loss was lent for one fit of a search, which has ended");
  return *by_rows;
}

void bind_bound_loss(nb::module_& module) {
  nb::class_<Memory>(module, "Memory").def(nb::init<>());
  module.def("bind", bind_loss, "solver"_a, "loss"_a, "labels"_a, "rows"_a, "costs"_a,
             "memory"_a.none());
  module.def("loss_traits", [](const std::string& text) {
    const auto loss = loss_from_json(nlohmann::json::parse(text));
    const LossTraits& traits = loss.traits();
    return std::map<std::string, bool>{
        {"random", traits.random},
        {"needs_problem", traits.on_decisions || loss.kind == LossKind::quantile},
        {"by_item", !traits.on_decisions && loss.kind != LossKind::centred}};
  });
  nb::class_<Bound>(module, "Bound")
      .def_prop_ro(
          "labels", [](const Bound& self) { return to_numpy(self.objective().data().labels); },
          nb::rv_policy::automatic)
      .def_prop_ro(
          "weights", [](const Bound& self) { return to_numpy(self.objective().weights()); },
          nb::rv_policy::automatic)
      .def_ro("decision_of", &Bound::decision_of)
      .def("evaluate",
           [](const Bound& self, const Array<const double>& predictions,
              const std::vector<size_t>& rows, const Array<double>& gradient, std::uint64_t seed) {
             return unlocked(self.here, [&] {
               return self.objective().evaluate(
                   {span_of(predictions), rows, span_of(gradient), {}, {}, seed});
             });
           })
      .def(
          "constant",
          [](const Bound& self, nb::handle reduce) {
            const auto cluster = cluster_of(reduce);
            return unlocked([&] { return self.objective().constant({}, cluster); });
          },
          "reduce"_a.none())
      .def(
          "mean_loss",
          [](const Bound& self, const Array<const float>& predictions, nb::handle reduce) {
            const auto cluster = cluster_of(reduce);
            return unlocked(self.here, [&] {
              return mean_loss(self.objective(), doubles(predictions), cluster);
            });
          },
          "predictions"_a, "reduce"_a.none())
      .def(
          "differentiate",
          [](const Bound& self, const Array<const float>& predictions, std::uint64_t round,
             const Array<float>& gradient, const Array<float>& hessian, nb::handle reduce) {
            const auto cluster = cluster_of(reduce);
            unlocked(self.here, [&] {
              return differentiate(self.objective(), span_of(predictions), round,
                                   {span_of(gradient), span_of(hessian)}, cluster);
            });
          },
          "predictions"_a, "round"_a, "gradient"_a.noconvert(), "hessian"_a.noconvert(),
          "reduce"_a.none())
      .def(
          "differentiate_by_leaf",
          [](const Bound& self, const Array<const double>& predictions,
             const Array<const float>& moves, std::uint64_t round, const Array<float>& gradient,
             const Array<float>& hessian) {
            unlocked(self.here, [&] {
              differentiate_by_leaf(self.objective(), span_of(predictions), span_of(moves), round,
                                    {span_of(gradient), span_of(hessian)});
              return true;
            });
          },
          "predictions"_a, "moves"_a, "round"_a, "gradient"_a.noconvert(), "hessian"_a.noconvert())
      .def(
          "boost", [](const Bound& self, std::uintptr_t booster, std::uintptr_t matrix, int round) {
            unlocked(self.here, [&] {
              xgb::Objective(self.objective()).update(handle_of(booster), handle_of(matrix), round);
              return true;
            });
          });
}

}  // namespace pllf::python
