#include <arrow/array.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>
#include <arrow/csv/reader.h>
#include <arrow/datum.h>
#include <arrow/io/buffered.h>
#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/util/compression.h>
#include <arrow/util/utf8.h>
#include <parquet/arrow/reader.h>

#include <algorithm>
#include <fstream>
#include <ranges>

#include "arrow_result.hpp"
#include "csv_lines.hpp"
#include "header.hpp"
#include "pllf/files.hpp"
#include "pllf/names.hpp"
#include "table_source.hpp"

namespace pllf {
namespace {

using Stream = std::shared_ptr<arrow::io::InputStream>;
using RecordBatch = std::shared_ptr<arrow::RecordBatch>;

constexpr int64_t kHeadBytes = 1 << 22;  // The header is looked for in these.
constexpr auto kNotText = " is not UTF-8 text; save it as CSV UTF-8";

// Arrow's own files must be seekable, which a pipe is not.
class FileStream final : public ForwardStream {
 public:
  explicit FileStream(const std::filesystem::path& file) : in_(open_file(file)) {}

 private:
  arrow::Result<int64_t> fill(int64_t size, char* out) override {
    if (in_.read(out, size).bad()) return arrow::Status::IOError("cannot be read");
    return in_.gcount();
  }

  std::ifstream in_;
};

Stream open_stream(const std::filesystem::path& file, const HeldFile& content) {
  if (!content) return std::make_shared<FileStream>(file);
  return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(*content));
}

Stream buffered(Stream raw, const std::string& file) {
  return unwrap(arrow::io::BufferedInputStream::Create(kHeadBytes, arrow::default_memory_pool(),
                                                       std::move(raw)),
                file);
}

bool is_blank(const arrow::RecordBatch& batch, std::span<const int> columns, int64_t row) {
  return std::ranges::all_of(columns, [&](int j) {
    const auto& text = static_cast<const arrow::StringArray&>(*batch.columns()[j]);
    return text.IsNull(row) || trim(text.GetView(row)).empty();
  });
}

}  // namespace

class TableReader::Batches {
 public:
  Batches(const std::filesystem::path& path, const HeldFile& content,
          std::span<const std::string> expected, BareRows bare_rows, Table::Source& source)
      : source_(source), file_(source.file), bare_rows_(bare_rows) {
    Stream stream = buffered(open_stream(path, content), file_);
    const bool packed = unwrap(stream->Peek(2), file_) == "\x1f\x8b";
    if (packed) {
      codec_ = unwrap(arrow::util::Codec::Create(arrow::Compression::GZIP), file_);
      stream = buffered(unwrap(arrow::io::CompressedInputStream::Make(codec_.get(), stream), file_),
                        file_);
    }
    const auto head = unwrap(stream->Peek(kHeadBytes), file_);
    if (!head.starts_with("PAR1\x15")) {
      open_csv(stream, head, expected);
    } else if (!packed && !content && std::filesystem::is_regular_file(path)) {
      open_parquet(unwrap(arrow::io::ReadableFile::Open(path), file_));
    } else {
      const auto all = unwrap(arrow::io::BufferOutputStream::Create(), file_);
      for (std::shared_ptr<arrow::Buffer> part;
           (part = unwrap(stream->Read(kHeadBytes), file_))->size() > 0;) {
        unwrap(all->Write(part), file_);
      }
      open_parquet(std::make_shared<arrow::io::BufferReader>(unwrap(all->Finish(), file_)));
    }

    std::vector<std::string> names;
    for (int j = 0; j < reader_->schema()->num_fields(); ++j) {
      const auto& name = reader_->schema()->field(j)->name();
      // An unnamed column is a stray separator, or a data frame's row numbers.
      if (trim(name).empty() || name.starts_with("__index_level_")) continue;
      names.push_back(name);
      named_.push_back(j);
    }
    source_.name_columns(names);
  }

  // Per named column, the pieces of the next rows.
  std::vector<arrow::ArrayVector> take(size_t rows) {
    std::vector<arrow::ArrayVector> pieces(named_.size());
    while (rows > 0 && (left_ || (left_ = read()))) {
      const auto count = static_cast<int64_t>(std::min<size_t>(rows, left_->num_rows()));
      for (size_t k = 0; count > 0 && k < named_.size(); ++k) {
        pieces[k].push_back(left_->column(named_[k])->Slice(0, count));
      }
      left_ = count < left_->num_rows() ? left_->Slice(count) : nullptr;
      rows -= count;
    }
    return pieces;
  }

 private:
  void open_parquet(const std::shared_ptr<arrow::io::RandomAccessFile>& input) {
    source_.first_line = 1;
    parquet_ = unwrap(parquet::arrow::OpenFile(input, arrow::default_memory_pool()), file_);
    reader_ = unwrap(parquet_->GetRecordBatchReader(), file_);
  }

  void open_csv(const Stream& stream, std::string_view head,
                std::span<const std::string> expected) {
    require(!head.starts_with("PK\3\4"), file_, " is a workbook or a zip file; save it as CSV");
    const bool whole = std::cmp_less(head.size(), kHeadBytes);
    arrow::util::InitializeUTF8();
    require(head.find('\0') == std::string::npos &&
                arrow::util::ValidateUTF8(
                    whole ? head : head.substr(0, head.find_last_of("\r\n,;\t|") + 1)),
            file_, kNotText);
    require(!trim(head).empty(), file_, " is empty");
    const Header header = find_header(head, expected);
    require(header.fields <= Table::kMostColumns, file_, " has ", whole ? "" : "at least ",
            header.fields, " columns; the limit is ", Table::kMostColumns);
    require(header.offset + header.length < head.size(), file_,
            whole ? " has no rows" : " has a header of over 4 MB");
    source_.separator = header.separator;
    source_.first_line = header.line + 2;

    CsvOptions options(header.separator,
                       std::max<size_t>({1 << 20, 2 * header.length, 1024 * header.fields}));
    options.parse.invalid_row_handler = [this, header](const arrow::csv::InvalidRow& row) {
      const auto line = source_.skipped->line_of(header.line + static_cast<size_t>(row.number));
      ragged_ = concat(file_, ", row ", line, " has ", row.actual_columns,
                       " cells, but the header in row ", header.line + 1, " has ",
                       row.expected_columns, "; correct or remove it: ", shortened(row.text));
      return arrow::csv::InvalidRowResult::Error;
    };
    const size_t mark = head.substr(header.offset).starts_with("\ufeff") ? 3 : 0;
    unwrap(stream->Advance(static_cast<int64_t>(header.offset + mark)), file_);
    const auto lines = std::make_shared<CsvLines>(
        stream, CsvLines::Options{header.separator, header.line + 1,
                                  static_cast<size_t>(options.read.block_size), source_.skipped});
    reader_ = parsed(arrow::csv::StreamingReader::Make(
        arrow::io::default_io_context(), lines, options.read, options.parse, options.convert));
  }

  template <class T>
  T parsed(arrow::Result<T> result) const {
    require(ragged_.empty(), ragged_);
    require(result.status().code() != CsvLines::kFault, file_, ", ", result.status().message());
    require(result.status().message().find("invalid UTF8") == std::string::npos, file_, kNotText);
    return unwrap(std::move(result), file_);
  }

  // Null at the end.
  RecordBatch read() {
    auto batch = parsed(reader_->Next());
    if (!batch || parquet_ || bare_rows_ == BareRows::keep) return batch;
    const size_t blanks = source_.blank_rows.size();
    std::vector<bool> kept(batch->num_rows());
    for (size_t row = 0; row < kept.size(); ++row, ++parsed_rows_) {
      kept[row] = !is_blank(*batch, named_, static_cast<int64_t>(row));
      if (!kept[row]) source_.blank_rows.push_back(parsed_rows_);
    }
    if (source_.blank_rows.size() == blanks) return batch;
    arrow::BooleanBuilder mask;
    unwrap(mask.AppendValues(kept), file_);
    return unwrap(arrow::compute::Filter(batch, unwrap(mask.Finish(), file_)), file_)
        .record_batch();
  }

  Table::Source& source_;
  std::string file_, ragged_;
  BareRows bare_rows_;
  std::unique_ptr<arrow::util::Codec> codec_;
  std::unique_ptr<parquet::arrow::FileReader> parquet_;
  std::shared_ptr<arrow::RecordBatchReader> reader_;
  std::vector<int> named_;
  RecordBatch left_;
  size_t parsed_rows_ = 0;
};

TableReader::TableReader(const std::filesystem::path& file, std::span<const std::string> expected,
                         Spelling spelling, BareRows bare_rows, const HeldFile& content)
    : source_(std::make_shared<Table::Source>(Table::Source{file.string(), std::move(spelling)})),
      batches_(std::make_unique<Batches>(file, content, expected, bare_rows, *source_)) {}

TableReader::~TableReader() = default;

void release_table_memory() { arrow::default_memory_pool()->ReleaseUnused(); }

std::optional<Table> TableReader::next(size_t rows) {
  auto pieces = batches_->take(rows);
  if (pieces.empty() || pieces[0].empty()) {
    require(given_ > 0, source_->file, " has no rows");
    return std::nullopt;
  }
  Table table;
  table.source_ = source_;
  table.first_row_ = given_;
  for (size_t k = 0; k < pieces.size(); ++k) {
    const auto what = concat(source_->file, ", column \"", source_->names[k], '"');
    const auto whole = unwrap(arrow::Concatenate(std::exchange(pieces[k], {})), what);
    table.rows_ = static_cast<size_t>(whole->length());
    table.columns_.push_back(cells_of(whole, what));
  }
  // Such a row may be a rule, or units, or a row of missing values.
  const auto dashes = [&](size_t j) {
    return table.text(0, j).find_first_not_of('-') == std::string_view::npos;
  };
  if (given_ == 0 && pieces.size() > 1 && table.separator() != 0 && !table.bare(0) &&
      std::ranges::all_of(std::views::iota(size_t{0}, pieces.size()), dashes)) {
    fail(table.where(0), " holds only dashes; remove it, or write NA if its values are missing");
  }
  given_ += table.rows_;
  return table;
}

}  // namespace pllf
