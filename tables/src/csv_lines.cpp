#include "csv_lines.hpp"

#include <arrow/buffer.h>

#include <algorithm>
#include <utility>

#include "header.hpp"
#include "pllf/error.hpp"

namespace pllf {
namespace {

// 0x1a ends the files of old DOS programs.
bool is_filler(char c) {
  return c == ' ' || c == '\x1a' || kSeparators.find(c) != std::string_view::npos;
}

}  // namespace

void SkippedLines::add(size_t line) {
  const std::scoped_lock lock(mutex_);
  lines_.push_back(line);
}

size_t SkippedLines::line_of(size_t kept) const {
  const std::scoped_lock lock(mutex_);
  for (const size_t skipped : lines_) kept += skipped <= kept ? 1 : 0;
  return kept;
}

arrow::Result<int64_t> ForwardStream::Read(int64_t size, void* out) {
  ARROW_ASSIGN_OR_RAISE(const auto count, fill(size, static_cast<char*>(out)));
  position_ += count;
  return count;
}

arrow::Result<std::shared_ptr<arrow::Buffer>> ForwardStream::Read(int64_t size) {
  ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(size));
  ARROW_ASSIGN_OR_RAISE(const auto count, Read(size, buffer->mutable_data()));
  ARROW_RETURN_NOT_OK(buffer->Resize(count, false));
  return buffer;
}

CsvLines::CsvLines(std::shared_ptr<arrow::io::InputStream> source, Options options)
    : source_(std::move(source)), options_(std::move(options)), line_(options_.first_line) {}

arrow::Result<int64_t> CsvLines::fill(int64_t size, char* out) {
  constexpr int64_t kStep = 1 << 16;
  while (std::cmp_less(ready_, size) && !ended_) {
    ARROW_ASSIGN_OR_RAISE(const auto part, source_->Read(kStep));
    ended_ = part->size() == 0;
    ARROW_RETURN_NOT_OK(take(ended_ ? "\n" : std::string_view(*part)));
    const bool too_long = text_.size() - ready_ > options_.longest_row;
    if (row_.place == Place::in_quotes && (ended_ || too_long)) return stray_quote();
    if (too_long) {
      return arrow::Status(kFault, concat("row ", line_, " is longer than the limit of ",
                                          options_.longest_row, " bytes"));
    }
  }
  const size_t count = std::min<size_t>(ready_, size);
  text_.copy(out, count);
  text_.erase(0, count);
  ready_ -= count;
  return static_cast<int64_t>(count);
}

arrow::Status CsvLines::take(std::string_view text) {
  while (!text.empty()) {
    const size_t end = text.find('\n');
    const auto line = text.substr(0, end == std::string_view::npos ? end : end + 1);
    text.remove_prefix(line.size());
    // Most lines are a whole row without quotes.
    if (line.ends_with('\n') && line.size() > 2 && text_.size() == ready_ && cells_ > 0 &&
        bare_rows_ == 0 && !is_filler(line[0]) && line.find('"') == std::string_view::npos &&
        line.find('\r') >= line.size() - 2) {
      ready_ = text_.append(line).size();
      ++line_;
      after_return_ = false;
      continue;
    }
    for (const char c : line) ARROW_RETURN_NOT_OK(take(c));
  }
  return {};
}

arrow::Status CsvLines::take(char c) {
  const bool second_half = std::exchange(after_return_, c == '\r') && c == '\n';
  const bool line_break = c == '\r' || c == '\n';
  if (line_break && !second_half) {
    row_.lines_are_rows =
        std::exchange(row_.separators_in_line, 0) + 1 == cells_ && row_.lines_are_rows;
  }
  if (line_break && row_.place != Place::in_quotes) {
    return second_half ? arrow::Status() : end_row();
  }
  text_ += c;
  row_.separators_in_line += c == options_.separator ? 1 : 0;

  if (row_.place == Place::in_quotes) {
    if (c == '"') row_.place = Place::after_quotes;
    row_.blank = row_.blank && (c == '"' || c == ' ');
    row_.breaks += line_break ? 1 : 0;
    row_.breaks_in_cell += line_break ? 1 : 0;
  } else if (c == '"' && row_.place != Place::in_cell) {
    row_.place = Place::in_quotes;
  } else if (c == options_.separator) {
    row_.place = Place::before_cell;
    row_.breaks_in_cell = 0;
    ++row_.separators;
  } else {
    // The quote that ended this cell was meant to begin one in a later row.
    if (row_.breaks_in_cell > 0 && c != ' ') return stray_quote();
    row_.place = Place::in_cell;
    row_.blank = row_.blank && is_filler(c);
  }
  return {};
}

arrow::Status CsvLines::end_row() {
  if (row_.breaks > 0 && row_.lines_are_rows) return stray_quote();
  if (cells_ == 0) cells_ = row_.separators + 1;
  // A lone column writes a gap as "", which is a row.
  const bool gap = cells_ == 1 && row_.place == Place::after_quotes;
  if (row_.blank && !gap) {
    text_.resize(ready_);
    if (row_.separators > 0 && cells_ > 1) {
      ++bare_rows_;
    } else {
      options_.skipped->add(line_);
    }
  } else {
    std::string above;
    for (; bare_rows_ > 0; --bare_rows_) above.append(cells_ - 1, options_.separator) += '\n';
    ready_ = (text_.insert(ready_, above) += '\n').size();
  }
  ++line_;
  row_ = {};
  return {};
}

arrow::Status CsvLines::stray_quote() const {
  return {kFault,
          concat("row ", line_,
                 ": a cell begins with a quote (\") that is not closed in its row, and would "
                 "swallow the rows below; close or remove it")};
}

}  // namespace pllf
