#include "split_sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "split_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pllf::trees::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// NOLINTBEGIN(*-avoid-c-arrays): std::array would drop the vector types' attributes.
template <size_t Vectors>
void sum_columns(const SplitSums& in, size_t col) {
  const hn::CappedTag<float, kPadding / 2> d;
  const size_t lanes = hn::Lanes(d);
  const size_t cols = in.x->cols();
  const size_t last = std::min(lanes, cols - col - (Vectors - 1) * lanes);
  hn::Vec<decltype(d)> limits[Vectors];
  hn::Vec<decltype(d)> sums[Vectors][3];
  for (size_t v = 0; v < Vectors; ++v) {
    limits[v] = hn::LoadU(d, in.thresholds + col + v * lanes);
    for (auto& sum : sums[v]) sum = hn::Zero(d);
  }
  for (const size_t row : in.rows) {
    const float* values = in.x->data() + row * cols + col;
    const float* terms = in.terms + row * in.stride;
    HWY_UNROLL(2)
    for (size_t v = 0; v < Vectors; ++v) {
      const auto above =
          hn::Gt(v + 1 < Vectors ? hn::LoadU(d, values) : hn::LoadN(d, values + v * lanes, last),
                 limits[v]);
      HWY_UNROLL(3)
      for (size_t k = 0; k < 3; ++k) {
        sums[v][k] = hn::MaskedAddOr(sums[v][k], above, sums[v][k], hn::Set(d, terms[k]));
      }
    }
  }
  for (size_t v = 0; v < Vectors; ++v) {
    hn::StoreU(sums[v][0], d, in.first + col + v * lanes);
    hn::StoreU(sums[v][1], d, in.second + col + v * lanes);
    hn::StoreU(sums[v][2], d, in.third + col + v * lanes);
  }
}
// NOLINTEND(*-avoid-c-arrays)

void sum_all(const SplitSums& in) {
  const size_t lanes = hn::Lanes(hn::CappedTag<float, kPadding / 2>());
  size_t col = 0;
  for (; col + lanes < in.x->cols(); col += 2 * lanes) sum_columns<2>(in, col);
  if (col < in.x->cols()) sum_columns<1>(in, col);
}

}  // namespace
}  // namespace pllf::trees::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pllf::trees {

void sum_above(const SplitSums& sums) { HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(sum_all)(sums); }

}  // namespace pllf::trees
#endif
