#include "studies.hpp"

#include <CLI/CLI.hpp>
#include <optional>

#include "driver.hpp"

namespace pllf::experiments {
namespace {

int run(int argc, char** argv) {
  CLI::App app("Studies of the second paper and of the default search.");
  app.require_subcommand(1);
  std::optional<size_t> seeds;
  Folders cases;
  Applications applications;
  const auto add = [&](const char* name, const char* help, size_t usual,
                       const std::function<void(size_t)>& study) {
    auto* command = app.add_subcommand(name, help)->callback([&seeds, usual, study] {
      study(seeds.value_or(usual));
    });
    if (usual > 0) {
      command->add_option("--seeds", seeds, concat("How many (default: ", usual, ")"))
          ->check(CLI::Range(1, 10'000));
    }
    return command;
  };
  add("rates", "Log-log slopes of the excess SPO+ risk (Table 8)", 0,
      [](size_t) { study_rates(); });
  add("identification", "Fits with and without crossing (Table 7)", 5, study_identification);
  auto* methods = add("methods", "The methods on three applications (Tables 3 to 6)", 5,
                      [&](size_t n) { study_methods(applications, n); });
  methods->add_option("--portfolio", applications.portfolio, "A portfolio case's folder");
  methods->add_option("--top-k", applications.top_k, "A top-k case's folder");
  methods->add_option("--storage", applications.storage,
                      "The folder of a case whose items are prices in time order");
  add("restraint", "The summary beside the truth, on generated data", 200, study_restraint);
  for (auto* command : {add("ablation", "The default search with each part removed", 1,
                            [&](size_t n) { study_ablation(cases, n); }),
                        add("slopes", "The slope search against the GA, at equal fits", 3,
                            [&](size_t n) { study_slopes(cases, n); }),
                        add("spo-values", "SPO+'s values and gradients, for checking", 0,
                            [&](size_t) { print_spo_plus(cases.front()); })}) {
    command->add_option("cases", cases, "Case folders")->required()->check(CLI::ExistingDirectory);
  }
  CLI11_PARSE(app, argc, argv);
  return 0;
}

}  // namespace
}  // namespace pllf::experiments

int main(int argc, char** argv) {
  return pllf::experiments::guarded([&] { return pllf::experiments::run(argc, argv); });
}
