// Writes train.csv, test.csv and new.csv of made-up trips into a folder. Each of three routes has
// its own weak spot, and now and then a jam slows the whole town.

#include <array>
#include <cmath>

#include "driver.hpp"
#include "pllf/csv_output.hpp"
#include "pllf/random.hpp"

namespace pllf::experiments {
namespace {

OutputTable trips(size_t count, bool with_times, Random& random) {
  const auto round = [](double value) { return std::round(10 * value) / 10; };
  std::vector<std::string> periods;
  std::vector<double> cells;
  for (size_t i = 0; i < count; ++i) {
    const size_t period = random.below(3);
    const double rain = random.uniform() < 0.3 ? round(-4 * std::log(1 - random.uniform())) : 0;
    const double traffic =
        std::round(400 * std::exp(0.5 * random.normal() + (period == 1 ? 0 : 0.4)));
    const double load = traffic / 500;
    periods.emplace_back(std::array{"morning", "midday", "evening"}.at(period));
    cells.insert(cells.end(), {rain, traffic});
    const double jam = random.uniform() < 0.05 ? random.uniform(2, 6) : 1;
    for (const double usual : {19 * std::pow(load, 0.9) * (period == 0 ? 1.2 : 1),
                               21 * std::pow(load, 0.3) * (1 + 0.05 * rain),
                               26 * std::pow(load, 0.1) * (period == 2 ? 0.85 : 1)}) {
      cells.push_back(round(usual * jam * std::exp(0.05 * random.normal())));
    }
  }
  auto table = to_columns({"rain_mm", "cars_per_hour", "time_highway", "time_river", "time_hills"},
                          {count, 5, cells});
  if (!with_times) table.resize(2);
  table.insert(table.begin(), {"period", periods});
  return table;
}

}  // namespace
}  // namespace pllf::experiments

int main(int argc, char** argv) {
  using namespace pllf;
  return experiments::guarded([&] {
    require(argc == 2, "usage: pllf-demo-data FOLDER");
    const std::filesystem::path folder = argv[1];
    Random random(0);
    const auto write = [&](const char* name, size_t count, bool with_times) {
      write_csv([&](const auto& put) { put(experiments::trips(count, with_times, random)); },
                folder / name);
    };
    write("train.csv", 2000, true);
    write("test.csv", 2000, true);
    write("new.csv", 5, false);
    return 0;
  });
}
