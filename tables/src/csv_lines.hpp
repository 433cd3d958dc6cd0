#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace pllf {

/// The lines of a file that the parser was not given. It reads ahead, on a thread of its own.
class SkippedLines {
 public:
  void add(size_t line);
  /// The file's number for the line that would have this one if none were skipped.
  size_t line_of(size_t kept) const;

 private:
  mutable std::mutex mutex_;
  std::vector<size_t> lines_;
};

/// A stream that is read from start to end, once.
class ForwardStream : public arrow::io::InputStream {
 public:
  arrow::Status Close() final { return {}; }
  bool closed() const final { return false; }
  arrow::Result<int64_t> Tell() const final { return position_; }
  arrow::Result<int64_t> Read(int64_t size, void* out) final;
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) final;

 private:
  /// Returns less than `size` only at the end.
  virtual arrow::Result<int64_t> fill(int64_t size, char* out) = 0;

  int64_t position_ = 0;
};

/// A CSV file from its header on, without its padding: empty lines, and rows of bare separators at
/// its end. Arrow's parser tells neither from a row of gaps, and lets a stray quote swallow rows.
/// That is an error here, of the code `kFault` and with a message that begins with the row.
class CsvLines final : public ForwardStream {
 public:
  static constexpr auto kFault = arrow::StatusCode::SerializationError;

  struct Options {
    char separator;
    size_t first_line;
    size_t longest_row;  ///< In bytes.
    std::shared_ptr<SkippedLines> skipped;
  };
  CsvLines(std::shared_ptr<arrow::io::InputStream> source, Options options);

 private:
  enum class Place : unsigned char { before_cell, in_cell, in_quotes, after_quotes };
  struct Row {
    Place place = Place::before_cell;
    bool blank = true;
    size_t separators = 0;
    // Where quotes hold line breaks: their number, in all and in the latest cell, and whether each
    // line has the separators of a whole row.
    size_t breaks = 0, breaks_in_cell = 0, separators_in_line = 0;
    bool lines_are_rows = true;
  };

  arrow::Result<int64_t> fill(int64_t size, char* out) override;
  arrow::Status take(std::string_view text);
  arrow::Status take(char c);
  arrow::Status end_row();
  arrow::Status stray_quote() const;

  std::shared_ptr<arrow::io::InputStream> source_;
  Options options_;
  std::string text_;  // Whole rows up to `ready_`, and then the one that is being read.
  size_t ready_ = 0;
  Row row_;
  size_t line_, cells_ = 0, bare_rows_ = 0;
  bool after_return_ = false, ended_ = false;
};

}  // namespace pllf
