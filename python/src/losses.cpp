#include "bindings.hpp"
#include "pllf/boosting.hpp"
#include "pllf/piecewise.hpp"
#include "pllf/xgb/objective.hpp"

namespace pllf::python {
namespace {

using namespace nb::literals;
using Losses = std::vector<Loss>;

Batch<float> batch_of(const Rectangle<float>& labels, const Array<const float>& weights,
                      const AllReduce& cluster = {}) {
  return {.labels = span_of(labels),
          .targets = count_targets(labels.size(), labels.shape(0), cluster),
          .weights = span_of(weights)};
}

template <class T>
void bind_kernel(nb::module_& module) {
  module.def(
      "evaluate",
      [](const Losses& losses, const Array<const T>& predictions, const Array<const T>& labels,
         const Array<T>& values, const Array<T>& gradient, bool skip_missing) {
        return evaluate(losses,
                        Batch<T>{.predictions = span_of(predictions),
                                 .labels = span_of(labels),
                                 .targets = losses.size(),
                                 .skip_missing = skip_missing},
                        {.values = span_of(values), .gradient = span_of(gradient)});
      },
      "losses"_a, "predictions"_a.noconvert(), "labels"_a.noconvert(),
      "values"_a.noconvert().none(), "gradient"_a.noconvert().none(), "skip_missing"_a, Unlocked());
}

void bind_loss_class(nb::module_& module) {
  nb::class_<Loss>(module, "Loss",
                   "A piecewise linear loss of the residual r = label - prediction.")
      .def(
          "__init__",
          [](Loss* self, std::vector<double> breakpoints, std::vector<double> slopes) {
            new (self) Loss({std::move(breakpoints), std::move(slopes)});
          },
          "breakpoints"_a, "slopes"_a)
      .def_static("absolute", Loss::absolute)
      .def_static("quantile", Loss::quantile, "level"_a)
      .def_static("under_over", Loss::under_over, "under"_a, "over"_a)
      .def_static(
          "from_json", [](const std::string& text) { return Loss::from_json(text); }, "text"_a)
      .def("to_json", &Loss::to_json)
      .def("value", &Loss::value, "residual"_a)
      .def("slope", &Loss::slope, "residual"_a)
      .def("rescaled", &Loss::rescaled, "factor"_a)
      .def_prop_ro("breakpoints", &Loss::breakpoints)
      .def_prop_ro("slopes", &Loss::slopes)
      .def_prop_ro("intercepts", &Loss::intercepts)
      .def(
          "__eq__", [](const Loss& a, const Loss& b) { return a == b; }, nb::is_operator())
      .def("__repr__",
           [](const Loss& loss) {
             return concat("Loss(breakpoints=[", to_text(loss.breakpoints()), "], slopes=[",
                           to_text(loss.slopes()), "])");
           })
      .def("__getstate__", &Loss::to_json)
      .def("__setstate__",
           [](Loss* self, const std::string& text) { new (self) Loss(Loss::from_json(text)); })
      .attr("__module__") = "pllf";
}

}  // namespace

AllReduce cluster_of(nb::handle reduce) {
  if (reduce.is_none()) return {};
  return [reduce](std::span<double> sums) {
    const nb::gil_scoped_acquire locked;
    const auto total =
        nb::cast<Array<const double>>(reduce(to_numpy(std::vector(sums.begin(), sums.end()))));
    std::copy_n(total.data(), std::min(sums.size(), total.size()), sums.begin());
  };
}

void bind_losses(nb::module_& module) {
  bind_loss_class(module);
  bind_kernel<float>(module);
  bind_kernel<double>(module);
  module.def(
      "differentiate",
      [](const Losses& losses, const Array<const float>& predictions,
         const Rectangle<float>& labels, const Array<const float>& weights,
         const Array<float>& gradient, const Array<float>& hessian, nb::handle reduce) {
        const auto cluster = cluster_of(reduce);
        auto batch = batch_of(labels, weights, cluster);
        batch.predictions = span_of(predictions);
        return unlocked([&] {
          differentiate(losses, batch, {span_of(gradient), span_of(hessian)}, cluster);
          count_far_rows(span_of(hessian), batch.targets, batch.weights, cluster);
          return batch.targets;
        });
      },
      "losses"_a, "predictions"_a, "labels"_a, "weights"_a, "gradient"_a.noconvert(),
      "hessian"_a.noconvert(), "reduce"_a.none());
  module.def(
      "differentiate_by_leaf",
      [](const Loss& loss, const Array<const float>& predictions, const Rectangle<float>& labels,
         const Array<const float>& weights, const Array<const float>& moves,
         const Array<float>& gradient, const Array<float>& hessian) {
        auto batch = batch_of(labels, weights);
        batch.predictions = span_of(predictions);
        differentiate_by_leaf(loss, batch, span_of(moves), {span_of(gradient), span_of(hessian)});
      },
      "loss"_a, "predictions"_a, "labels"_a, "weights"_a, "moves"_a, "gradient"_a.noconvert(),
      "hessian"_a.noconvert(), Unlocked());
  module.def(
      "best_constant",
      [](const Losses& losses, const Rectangle<float>& labels, const Array<const float>& weights,
         nb::handle reduce) {
        const auto cluster = cluster_of(reduce);
        return unlocked([&] {
          const Dataset data = labels_of(batch_of(labels, weights, cluster));
          return PiecewiseLoss(data, losses, cluster).constant({}, cluster);
        });
      },
      "losses"_a, "labels"_a, "weights"_a, "reduce"_a.none());
  module.def(
      "mean_loss",
      [](const Losses& losses, const Array<const float>& predictions,
         const Rectangle<float>& labels, const Array<const float>& weights, nb::handle reduce) {
        const auto cluster = cluster_of(reduce);
        return unlocked([&] {
          const Dataset data = labels_of(batch_of(labels, weights, cluster));
          const auto values = span_of(predictions);
          return mean_loss(PiecewiseLoss(data, losses, cluster),
                           std::vector<double>(values.begin(), values.end()), cluster);
        });
      },
      "losses"_a, "predictions"_a, "labels"_a, "weights"_a, "reduce"_a.none());
  module.def(
      "boost",
      [](const Losses& losses, std::uintptr_t booster, std::uintptr_t matrix, int round) {
        xgb::Objective(losses).update(handle_of(booster), handle_of(matrix), round);
      },
      Unlocked());
  module.def("require_no_link",
             [](std::uintptr_t booster) { xgb::require_no_link(handle_of(booster)); });
}

}  // namespace pllf::python
