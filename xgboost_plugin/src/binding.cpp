#include "binding.hpp"

#include <cmath>
#include <numeric>

#include "interface.hpp"

namespace pllf::xgb {
namespace {

// A sparse matrix leaves out its zeros, so they are left out of every matrix.
Binding::Cells cells_of(DMatrixHandle matrix) {
  bst_ulong size = 0;
  check(XGDMatrixNumNonMissing(matrix, &size));
  if (size == 0) return {};
  std::vector<bst_ulong> starts(count_rows(matrix) + 1);
  std::vector<unsigned> columns(size);
  std::vector<float> values(size);
  check(XGDMatrixGetDataAsCSR(matrix, "{}", starts.data(), columns.data(), values.data()));
  Binding::Cells cells;
  for (size_t row = 0; row + 1 < starts.size(); ++row) {
    for (size_t i = starts[row]; i < starts[row + 1]; ++i) {
      if (values[i] != 0) cells.emplace_back(row, columns[i], values[i]);
    }
  }
  std::ranges::sort(cells);
  return cells;
}

bool near(double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(b) + 1e-37; }

}  // namespace

bool has_real_labels(DMatrixHandle matrix) {
  const auto labels = field(matrix, "label");
  return std::ranges::adjacent_find(labels, std::not_equal_to()) != labels.end();
}

bool Binding::owns(DMatrixHandle matrix, const AllReduce& cluster) const {
  return !on_any_worker(!difference(matrix).empty(), cluster);
}

void Binding::require_own(DMatrixHandle matrix, const AllReduce& cluster) const {
  const auto found = difference(matrix);
  require(!on_any_worker(!found.empty(), cluster),
          "the objective is bound to a dataset, and the matrix is not that dataset's: ",
          found.empty() ? "another worker's differs" : found,
          ". For other rows, bind a second objective to their own dataset");
}

std::string Binding::difference(DMatrixHandle matrix) const {
  const Dataset& data = objective_->data();
  const size_t rows = count_rows(matrix);
  if (rows != data.rows()) return concat("it has ", rows, " rows and not ", data.rows());
  if (rows == 0) return {};

  if (const auto weights = field(matrix, "weight"); !weights.empty()) {
    if (weights.size() != rows) return "its weights are not per row";
    const double theirs = std::accumulate(weights.begin(), weights.end(), 0.0);
    double ours = 0;
    for (size_t row = 0; row < rows; ++row) ours += data.weight(row);
    for (size_t row = 0; row < rows; ++row) {
      if (near(weights[row] * ours, data.weight(row) * theirs)) continue;
      return concat("row ", row, " has another share of the weights");
    }
  }

  const auto labels = field(matrix, "label");
  if (labels.size() != data.labels.size() || !has_real_labels(matrix)) {
    return difference_in_features(matrix);
  }
  for (size_t i = 0; i < labels.size(); ++i) {
    if (near(labels[i], data.labels[i]) || std::isnan(data.labels[i])) continue;
    return concat("row ", i / data.targets(), " has the label ", labels[i], " and not ",
                  data.labels[i]);
  }
  return {};
}

// On a sample of the rows, since reading them all would take longer than a round.
std::string Binding::difference_in_features(DMatrixHandle matrix) const {
  const Dataset& data = objective_->data();
  std::vector<size_t> rows(std::min<size_t>(data.rows(), 128));
  for (size_t k = 0; k < rows.size(); ++k) rows[k] = k * data.rows() / rows.size();
  const std::vector<int> indices(rows.begin(), rows.end());
  DMatrixHandle handle = nullptr;
  if (XGDMatrixSliceDMatrixEx(matrix, indices.data(), indices.size(), &handle, 1) != 0) {
    return "it keeps no features to be known by, so give it the dataset's labels";
  }
  const auto cells = cells_of(DMatrix(handle).get());
  std::call_once(sampled_, [&] {
    sample_ = data.features.cols() == 0
                  ? cells
                  : cells_of(make_matrix(data.features.values().select(rows)).get());
  });
  if (cells == sample_) return {};
  return "its features differ (if its rows are the same, give it the dataset's labels)";
}

}  // namespace pllf::xgb
