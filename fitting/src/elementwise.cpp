#include <cmath>

#include "pllf/dense.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "elementwise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// These need Highway's own header before them.
#include <hwy/contrib/algo/transform-inl.h>
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace pllf::dense::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
void standardise_rows(Block<T> x, std::span<const double> mean, std::span<const double> factor) {
  const hn::ScalableTag<T> d;
  for (size_t j = 0; j < x.rows; ++j) {
    // The mean in two parts, since a float alone would lose a small spread beside a large level.
    const auto high = static_cast<T>(mean[j]);
    const auto low = static_cast<T>(mean[j] - high);
    const auto scale = static_cast<T>(factor[j]);
    hn::Transform(d, x.row(j), x.cols, [=](auto tag, auto value) HWY_ATTR {
      const auto centred = hn::Sub(hn::Sub(value, hn::Set(tag, high)), hn::Set(tag, low));
      return hn::IfThenZeroElse(hn::IsNaN(value), hn::Mul(centred, hn::Set(tag, scale)));
    });
  }
}

void exponentiate_all(std::span<double> values) {
  hn::Transform(hn::ScalableTag<double>(), values.data(), values.size(),
                [](auto tag, auto value) HWY_ATTR { return hn::Exp(tag, value); });
}

void adam_all(const AdamStep& in) {
  const hn::ScalableTag<float> d;
  const auto set = [&](double value) HWY_ATTR { return hn::Set(d, static_cast<float>(value)); };
  const auto length = set(in.rate / (1 - std::pow(0.9, in.step)));
  const auto unbias = set(1 / std::sqrt(1 - std::pow(0.999, in.step)));
  const auto decay = set(in.weight_decay);
  for (size_t i = 0; i < in.weights.size(); i += hn::Lanes(d)) {
    const size_t left = in.weights.size() - i;
    const auto weight = hn::LoadN(d, &in.weights[i], left);
    // Without the 1e-17, a dead unit's moments decay into slow subnormal numbers.
    const auto g =
        hn::Add(hn::MulAdd(decay, weight, hn::LoadN(d, &in.gradient[i], left)), set(1e-17));
    auto mean = hn::LoadN(d, &in.mean[i], left);
    auto square = hn::LoadN(d, &in.square[i], left);
    mean = hn::MulAdd(set(0.1), hn::Sub(g, mean), mean);
    square = hn::MulAdd(set(0.001), hn::MulSub(g, g, square), square);
    const auto move = hn::Div(mean, hn::MulAdd(hn::Sqrt(square), unbias, set(1e-8)));
    hn::StoreN(mean, d, &in.mean[i], left);
    hn::StoreN(square, d, &in.square[i], left);
    hn::StoreN(hn::NegMulAdd(length, move, weight), d, &in.weights[i], left);
  }
}

}  // namespace
}  // namespace pllf::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pllf::dense {

void standardise(Block<float> x, std::span<const double> mean, std::span<const double> factor) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(standardise_rows<float>)(x, mean, factor);
}

void standardise(Block<double> x, std::span<const double> mean, std::span<const double> factor) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(standardise_rows<double>)(x, mean, factor);
}

void exponentiate(std::span<double> values) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(exponentiate_all)(values);
}

void adam(const AdamStep& step) { HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(adam_all)(step); }

}  // namespace pllf::dense
#endif
