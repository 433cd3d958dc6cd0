#include "pllf/cells.hpp"

#include <ctime>

#include "support.hpp"

namespace pllf::test {
namespace {

Table column_of(const std::vector<std::string>& cells) {
  std::string text = "value,other\n";
  for (const auto& cell : cells) text += concat('"', cell, "\",1\n");
  return {"cells.csv", std::vector<std::string>{"value"}, {}, std::make_shared<std::string>(text)};
}

TEST(Cells, DatesComeBackAsTheCLibraryWroteThem) {
  Random random(1);
  for (const char* format :
       {"%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M:%S", "%b %d, %Y %I:%M:%S %p"}) {
    std::vector<std::time_t> times;
    std::vector<std::string> cells;
    for (int i = 0; i < 300; ++i) {
      std::tm fields{};
      gmtime_r(&times.emplace_back(static_cast<std::time_t>(random.uniform(-2e9, 4e9))), &fields);
      std::array<char, 40> text{};
      cells.emplace_back(text.data(), std::strftime(text.data(), text.size(), format, &fields));
    }
    const auto stamps = read_dates(column_of(cells), 0).stamps;
    for (size_t i = 0; i < times.size(); ++i) ASSERT_EQ(stamps[i].utc(), times[i]) << cells[i];
  }
}

TEST(Cells, AStampKeepsItsFractionAndItsZoneAndMustExist) {
  const auto stamps =
      read_dates(column_of({"1970-01-02T01:00:00.25-03:30", "1970-01-02 07"}), 0).stamps;
  EXPECT_EQ(stamps[0].clock, 25 * 3600 + 0.25);
  EXPECT_EQ(stamps[0].zone, -3.5 * 3600);
  EXPECT_EQ(stamps[1].clock, 31 * 3600);
  for (const char* cell :
       {"2023-02-29", "2024-13-01", "2024-01-01 25:00", "2024-01-01 10:00:00.x"}) {
    EXPECT_THAT([&] { read_dates(column_of({"2024-01-31", cell}), 0); }, Refuses("is not a date"));
  }
}

TEST(Cells, NumbersAreReadInEverySpelling) {
  EXPECT_THAT(
      read_numbers(column_of({"+1.5", "-.5", "2.", "1E3", "1e-999", "(7)", "$1,200.5", "12%"}), 0),
      testing::Pointwise(testing::DoubleEq(), {1.5, -0.5, 2.0, 1e3, 0.0, -7.0, 1200.5, 0.12}));
  EXPECT_THAT([] { read_numbers(column_of({"1", "1e999"}), 0); }, Refuses("infinite"));
  EXPECT_THAT([] { read_numbers(column_of({"1", "0x10"}), 0); }, Refuses("is not a number"));
}

}  // namespace
}  // namespace pllf::test
