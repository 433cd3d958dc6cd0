#include "pllf/csv_output.hpp"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/csv/writer.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>

#include <cerrno>
#include <fstream>

#include "arrow_result.hpp"
#include "pllf/files.hpp"
#include "pllf/parameters.hpp"

namespace pllf {
namespace {

std::string as_text(const std::string& text) {
  double number = 0;
  const bool formula = text.find_first_of("=+-@\t\r") == 0 && !from_text(text, number);
  return formula ? "'" + text : text;
}

// Whether a file's first line is this table's header, as a spreadsheet may have saved it again.
bool is_header_of(std::string_view line, const OutputTable& table) {
  if (line.starts_with("\ufeff")) line.remove_prefix(3);
  if (line.ends_with('\r')) line.remove_suffix(1);
  OutputTable bare;
  for (const auto& column : table) bare.push_back({column.name, {}});
  return to_csv(bare).starts_with(concat(line, '\n'));
}

// A lone empty cell needs its quotes too, or it would be a blank line.
bool needs_quotes(const std::string& text) {
  return text.empty() || text.find_first_of(",;\t\"\r\n") != std::string::npos;
}

}  // namespace

OutputTable to_columns(const std::vector<std::string>& names, const Matrix<double>& values) {
  OutputTable table;
  for (size_t j = 0; j < names.size(); ++j) {
    std::vector<double> column(values.rows());
    for (size_t i = 0; i < column.size(); ++i) column[i] = values(i, j);
    table.push_back({names[j], std::move(column)});
  }
  return table;
}

std::string to_csv(const OutputTable& table, bool header) {
  constexpr auto kWhat = "cannot write CSV";
  auto options = arrow::csv::WriteOptions::Defaults();
  options.quoting_style = options.quoting_header = arrow::csv::QuotingStyle::None;
  options.include_header = header;
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const auto& [name, values] : table) {
    if (const auto* numbers = std::get_if<std::vector<double>>(&values)) {
      arrow::DoubleBuilder builder;
      unwrap(builder.AppendValues(*numbers), kWhat);
      arrays.push_back(unwrap(builder.Finish(), kWhat));
    } else {
      arrow::StringBuilder builder;
      for (const auto& text : std::get<std::vector<std::string>>(values)) {
        if (needs_quotes(text)) options.quoting_style = arrow::csv::QuotingStyle::Needed;
        unwrap(builder.Append(as_text(text)), kWhat);
      }
      arrays.push_back(unwrap(builder.Finish(), kWhat));
    }
    if (needs_quotes(name)) options.quoting_header = arrow::csv::QuotingStyle::Needed;
    fields.push_back(arrow::field(as_text(name), arrays.back()->type()));
  }
  const auto stream = unwrap(arrow::io::BufferOutputStream::Create(), kWhat);
  unwrap(arrow::csv::WriteCSV(*arrow::Table::Make(arrow::schema(fields), arrays), options,
                              stream.get()),
         kWhat);
  return unwrap(stream->Finish(), kWhat)->ToString();
}

void write_csv(const TableParts& parts, std::ostream& out) {
  bool first = true;
  parts([&](const OutputTable& part) {
    if (!(out << to_csv(part, std::exchange(first, false)) << std::flush)) {
      fail("cannot write the results: ", std::generic_category().message(errno));
    }
  });
}

void write_csv(const TableParts& parts, const std::filesystem::path& file, bool force) {
  namespace fs = std::filesystem;
  std::error_code unknown;  // The check below names the cause.
  const auto status = fs::status(file, unknown);
  require(!fs::is_directory(status) && (file.empty() || file.has_filename()), file,
          " is a folder; name a file");
  if (fs::is_other(status)) {  // A pipe or a device.
    std::ofstream out(file);
    write_csv(parts, out);
    return;
  }
  require_writable(file);
  std::string header;
  bool unchecked = !force && std::getline(std::ifstream(file), header);
  const TableParts checked = [&](const auto& write) {
    parts([&](const OutputTable& part) {
      require(!std::exchange(unchecked, false) || is_header_of(header, part), file,
              " holds something else; choose another name, or pass --force");
      write(part);
    });
  };
  replace_atomically(file, [&](const fs::path& fresh) {
    std::ofstream out(fresh, std::ios::binary);
    write_csv(checked, out);
    out.close();
    require(out.good(), "cannot write ", file);
  });
}

}  // namespace pllf
