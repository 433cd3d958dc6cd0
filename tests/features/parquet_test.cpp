#include <arrow/io/file.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>

#include "pllf/schema.hpp"
#include "support.hpp"

namespace pllf::test {
namespace {

TEST(Parquet, GivesTheSameDatasetAsCsv) {
  const Scratch folder;
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  const auto add = [&](const char* name, const std::shared_ptr<arrow::DataType>& type,
                       const char* values) {
    fields.push_back(arrow::field(name, type));
    columns.push_back(arrow::json::ArrayFromJSONString(type, values).ValueOrDie());
  };
  add("when", arrow::timestamp(arrow::TimeUnit::NANO),
      R"(["2024-03-01 07:30:00", "2024-12-31", null])");
  add("day", arrow::date32(), "[19783, 19784, 19790]");
  add("kind", arrow::dictionary(arrow::int32(), arrow::utf8()), R"(["a", "B", "a"])");
  add("wet", arrow::boolean(), "[true, false, null]");
  add("count", arrow::int64(), "[7, null, -2]");
  add("cost", arrow::float64(), "[1.234, 5.678, null]");
  const auto file = arrow::io::FileOutputStream::Open(folder / "t.parquet").ValueOrDie();
  ASSERT_TRUE(parquet::arrow::WriteTable(*arrow::Table::Make(arrow::schema(fields), columns),
                                         arrow::default_memory_pool(), file, 2)
                  .ok());
  ASSERT_TRUE(file->Close().ok());
  folder.write("t.csv",
               "when,day,kind,wet,count,cost\n"
               "2024-03-01 07:30,2024-03-01,a,TRUE,7,1.234\n"
               "2024-12-31,2024-03-02,B,FALSE,,5.678\n"
               ",2024-03-08,a,,-2,\n");

  const auto numbers = [&](const char* name) {
    const ColumnRoles layout{.targets = {"cost"}};
    const Table table(folder / name, layout.targets);
    const Dataset data = Schema::fit(table, layout).read(table, Schema::Use::training).data;
    std::vector<double> all(data.labels.begin(), data.labels.end());
    all.insert(all.end(), data.features.values().begin(), data.features.values().end());
    return all;
  };
  const auto expected = numbers("t.csv");
  ASSERT_EQ(expected.size(), 3 * (1 + 11 + 8 + 2 + 2 + 1));
  EXPECT_EQ(expected[3 + 4], 1);    // A Friday,
  EXPECT_EQ(expected[3 + 9], 7.5);  // at half past seven.
  EXPECT_THAT(numbers("t.parquet"), testing::Pointwise(testing::NanSensitiveDoubleEq(), expected));
}

}  // namespace
}  // namespace pllf::test
