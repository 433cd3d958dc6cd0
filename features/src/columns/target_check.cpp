#include "pllf/target_check.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "pllf/names.hpp"

namespace pllf {
namespace {

enum class Summary : unsigned char { none, total, average };

Summary named_by(std::string_view text) {
  if (text.size() < 3 || text.size() > 40 ||
      std::string_view("tsgamTSGAM").find(text[0]) == std::string_view::npos) {
    return Summary::none;
  }
  const auto folded = fold(text);
  const auto word = std::string_view(folded).substr(0, folded.find_first_of(" :"));
  if (word == "total" || word == "subtotal" || word == "sum" || folded == "grand total") {
    return Summary::total;
  }
  return word == "average" || word == "mean" || word == "avg" ? Summary::average : Summary::none;
}

// The word alone is not enough, since it may be a category like any other. A total's targets must
// be above every other row's, and an average must be their mean and stand near the end.
void refuse_named_summaries(const Table& table, size_t column, const DecisionRows& rows) {
  const auto& labels = rows.data.labels;
  std::vector<std::pair<size_t, Summary>> named;
  double largest = 0;
  double sum = 0;
  double count = 0;
  for (size_t i = 0; i < labels.rows(); ++i) {
    if (std::isnan(labels(i, 0))) continue;
    if (const auto kind = named_by(table.text(rows.source[i], column)); kind != Summary::none) {
      named.emplace_back(i, kind);
    } else {
      largest = std::max(largest, std::abs(labels(i, 0)));
      sum += labels(i, 0);
      ++count;
    }
  }
  if (named.empty() || count < 2 * static_cast<double>(named.size())) return;
  const auto borne_out = [&](const std::pair<size_t, Summary>& one) {
    const double value = labels(one.first, 0);
    if (one.second == Summary::total) return std::abs(value) > largest;
    return rows.source[one.first] + 3 >= table.rows() &&
           std::abs(value - sum / count) <= 0.01 * std::abs(value);
  };
  if (!std::ranges::all_of(named, borne_out)) return;
  const size_t row = rows.source[named[0].first];
  fail(table.where(row, column), ": \"", table.text(row, column),
       "\" sums up other rows; remove such rows, or rename it if it is a category");
}

}  // namespace

void TargetCheck::whole(const Schema& schema, const Table& table, const DecisionRows& rows) {
  TargetCheck check(schema);
  check.add(table, rows);
  check.finish();
}

void TargetCheck::add(const Table& table, const DecisionRows& rows) {
  for (size_t j = 0; j < table.names().size(); ++j) {
    if (!table.holds_numbers(j) && table.readable(j) && kind_of(table, j) == ColumnKind::category) {
      refuse_named_summaries(table, j, rows);
    }
  }
  const auto& labels = rows.data.labels;
  const size_t last = std::ranges::max_element(rows.source) - rows.source.begin();
  columns_.resize(labels.cols());
  for (size_t t = 0; t < labels.cols(); ++t) {
    Column& column = columns_[t];
    for (size_t i = 0; i < labels.rows(); ++i) {
      const double above = i == last ? std::exchange(column.last, labels(i, t)) : labels(i, t);
      column.any = column.any || !std::isnan(labels(i, t));
      column.sum += std::isnan(above) ? 0 : above;
      column.largest = std::max(column.largest, std::abs(above));
    }
  }
  file_ = table.file();
  last_row_ = table.where(table.rows() - 1);
}

void TargetCheck::finish() const {
  bool totals = true;
  for (size_t t = 0; t < columns_.size(); ++t) {
    const auto& [any, sum, largest, last] = columns_[t];
    require(any, file_, ", column \"", schema_->targets[t], "\" is empty, but it is a target");
    // The sum of the others, and too large to be that by chance.
    totals = totals && std::abs(sum) > 3 * largest && std::abs(last - sum) < 1e-3 * std::abs(sum);
  }
  require(!totals, last_row_, " is the total of the rows above it; remove it");
}

}  // namespace pllf
