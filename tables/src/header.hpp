#pragma once

#include <arrow/csv/options.h>

#include <span>
#include <string>
#include <string_view>

namespace pllf {

inline constexpr std::string_view kSeparators = ",;\t|";

struct Header {
  size_t offset = 0, line = 0, length = 0;
  char separator = ',';
  size_t found = 0, fields = 0;
};

/// The first line of `text` that holds every expected column or, so that the rest can be named,
/// the likeliest.
Header find_header(std::string_view text, std::span<const std::string> expected);

/// How every CSV file is parsed: as text, with rows that keep their numbers.
struct CsvOptions {
  CsvOptions(char separator, size_t block_size);

  arrow::csv::ReadOptions read = arrow::csv::ReadOptions::Defaults();
  arrow::csv::ParseOptions parse = arrow::csv::ParseOptions::Defaults();
  arrow::csv::ConvertOptions convert = arrow::csv::ConvertOptions::Defaults();
};

}  // namespace pllf
