#include "bindings.hpp"
#include "pllf/xgb/handles.hpp"

namespace pllf::python {
namespace {

template <class T>
bool take_numbers(nb::handle values, GivenColumn& column) {
  nb::ndarray<const T, nb::ndim<1>, nb::device::cpu> array;
  if (!nb::try_cast(values, array, false)) return false;
  column.values = GivenColumn::Numbers<T>{array.data(), array.shape(0), array.stride(0)};
  return true;
}

// Each column is a NumPy array of floats, or an Arrow array.
void make_frame(Frame* self, const std::string& name, const std::vector<std::string>& names,
                const nb::list& values, const std::string& decimal,
                const std::string& date_format) {
  std::vector<GivenColumn> columns;
  nb::list owners;
  for (const nb::handle own : values) {
    GivenColumn& column = columns.emplace_back(names.at(columns.size()));
    owners.append(own);
    if (nb::hasattr(own, "__arrow_c_array__")) {
      const nb::object pair = own.attr("__arrow_c_array__")();
      owners.append(pair);
      column.values =
          GivenColumn::Exported{static_cast<ArrowSchema*>(nb::cast<nb::capsule>(pair[0]).data()),
                                static_cast<ArrowArray*>(nb::cast<nb::capsule>(pair[1]).data())};
    } else if (!take_numbers<float>(own, column) && !take_numbers<double>(own, column)) {
      throw nb::type_error(
          concat("the column \"", column.name, "\" is not an array of floats").c_str());
    }
  }
  new (self) Frame{
      Table(name, columns, JobOptions{.decimal = decimal, .date_format = date_format}.spelling()),
      owners};
}

}  // namespace
}  // namespace pllf::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace pllf::python;
  nb::set_leak_warnings(false);  // Other libraries hold objects past the interpreter's end.
  module.attr("__version__") = PLLF_VERSION;
  const nb::exception<pllf::Error> error(module, "Error", PyExc_ValueError);
  error.attr("__module__") = "pllf";
  module.def("load_xgboost", []([[maybe_unused]] const std::string& library) {
#ifdef PLLF_WHEEL  // Other builds link it.
    load_xgboost(library.c_str());
#endif
  });
  nb::class_<Frame>(module, "Frame").def("__init__", make_frame);
  bind_catalogue(module);
  bind_losses(module);
  bind_bound_loss(module);
  bind_problems(module);
  bind_tune_loss(module);
  bind_own_learner(module);
  bind_search(module);
  bind_model(module);
}
