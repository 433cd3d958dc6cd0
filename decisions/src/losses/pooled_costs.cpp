#include "losses/pooled_costs.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "losses/pooled_costs.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pllf::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Both take `count` rows that lie `stride` apart, and the first `items` numbers of each.
void add_products(const double* rows, size_t count, size_t stride, const double* costs,
                  size_t items, double* sums) {
  const hn::ScalableTag<double> d;
  const size_t whole = items - items % hn::Lanes(d);
  const auto last = hn::LoadN(d, costs + whole, items - whole);
  for (size_t k = 0; k < count; ++k, rows += stride) {
    auto sum = hn::Mul(hn::LoadN(d, rows + whole, items - whole), last);
    for (size_t j = 0; j < whole; j += hn::Lanes(d)) {
      sum = hn::MulAdd(hn::LoadU(d, rows + j), hn::LoadU(d, costs + j), sum);
    }
    sums[k] += hn::ReduceSum(d, sum);
  }
}

void add_rows(const double* rows, size_t count, size_t stride, const double* shares, size_t items,
              double* sum) {
  const hn::ScalableTag<double> d;
  const size_t whole = items - items % hn::Lanes(d);
  for (size_t k = 0; k < count; ++k, rows += stride) {
    if (shares[k] == 0) continue;
    const auto share = hn::Set(d, shares[k]);
    for (size_t j = 0; j < whole; j += hn::Lanes(d)) {
      hn::StoreU(hn::MulAdd(share, hn::LoadU(d, rows + j), hn::LoadU(d, sum + j)), d, sum + j);
    }
    for (size_t j = whole; j < items; ++j) sum[j] += shares[k] * rows[j];
  }
}

}  // namespace
}  // namespace pllf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pllf {

HWY_EXPORT(add_products);
HWY_EXPORT(add_rows);

Eigen::VectorXd costs_in(const SolutionPool::Solutions& solutions, std::span<const double> costs) {
  Eigen::VectorXd each = vector_of(solutions.known_costs);
  HWY_DYNAMIC_DISPATCH(add_products)(solutions.variables.data(), solutions.size(),
                                     solutions.width(), costs.data(), costs.size(), each.data());
  return each;
}

void add_mixture(const SolutionPool::Solutions& solutions, const Eigen::ArrayXd& shares,
                 std::span<double> sum) {
  HWY_DYNAMIC_DISPATCH(add_rows)(solutions.variables.data(), solutions.size(), solutions.width(),
                                 shares.data(), sum.size(), sum.data());
}

}  // namespace pllf
#endif
