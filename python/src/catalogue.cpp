// The tables of options and of problems, from which the package makes its parameters and classes.

#include "bindings.hpp"

namespace pllf::python {
namespace {

using nlohmann::json;

template <class T>
const char* type_name() {
  if (std::is_same_v<T, bool>) return "flag";
  if (std::is_same_v<T, std::string>) return "text";
  if (std::is_same_v<T, std::vector<std::string>>) return "names";
  return std::is_same_v<T, double> || std::is_same_v<T, std::optional<double>> ? "number" : "count";
}

json options() {
  const JobOptions usual;
  const json defaults = usual.to_json();
  json list;
  JobOptions::fields(usual, [&]<class T>(const OptionInfo& option, const T&) {
    if (option.python_name.empty()) return;
    list.push_back({{"name", option.name},
                    {"python_name", option.python_name},
                    {"type", type_name<T>()},
                    {"default", defaults[option.name]},
                    {"help", option.help},
                    {"for_refit", option.widest_use != OptionInfo::Use::searching &&
                                      option.group != "Columns"}});
  });
  return list;
}

json problems() {
  constexpr std::array kTypes{"flag",     "number", "per_item", "node",
                              "settings", "graph",  "matrix",   "program"};
  json list;
  for (const ProblemKind& kind : problem_kinds()) {
    if (kind.make == nullptr) continue;
    json own = json::array();
    for (const ProblemOption& option : kind.options) {
      own.push_back({{"name", option.name},
                     {"python_name", option.python_name},
                     {"type", kTypes.at(static_cast<size_t>(option.type))},
                     {"help", option.help}});
    }
    list.push_back({{"name", kind.name},
                    {"python_name", kind.python_name},
                    {"help", kind.help},
                    {"options", own}});
  }
  return list;
}

}  // namespace

void bind_catalogue(nb::module_& module) {
  module.attr("options") = options().dump();
  module.attr("problems") = problems().dump();
}

}  // namespace pllf::python
