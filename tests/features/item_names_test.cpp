#include "pllf/item_names.hpp"

#include "support.hpp"

namespace pllf::test {
namespace {

using Names = std::vector<std::string>;
using Families = std::vector<std::vector<size_t>>;

TEST(ItemNames, PairEachTargetWithItsOwnFeaturesHoweverTheyAreSpelled) {
  EXPECT_EQ(families_by_name(Names{"sold_a", "sold_b"},
                             Names{"rain", "lag_b", "lag_a", "sold_a_7", "sold_b_7"}),
            (Families{{2, 1}, {3, 4}}));
  EXPECT_EQ(
      families_by_name(Names{"New York sales", "Köln sales"}, Names{"priceNewYork", "Price KÖLN"}),
      (Families{{0, 1}}));
  EXPECT_EQ(families_by_name(Names{"tea", "green_tea"}, Names{"lag_green_tea", "lag_tea"}),
            (Families{{1, 0}}));
  EXPECT_EQ(families_by_name(Names{"t_1_23", "t_12_3"}, Names{"lag1_12_3", "lag1_1_23"}),
            (Families{{1, 0}}));
}

TEST(ItemNames, NeedAFeatureForEveryTarget) {
  EXPECT_EQ(families_by_name(Names{"y_a", "y_b", "y_c"}, Names{"lag_a", "lag_b", "mean_c"}),
            Families{});
  EXPECT_EQ(families_by_name(Names{"y_a", "y_b"}, Names{"data", "datb"}), Families{});
  EXPECT_EQ(families_by_name(Names{"y_a"}, Names{"lag_a"}), Families{});
}

}  // namespace
}  // namespace pllf::test
