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

void repeat_features(const Ramps& ramps, const float* features, float* to) {
  const hn::CappedTag<float, kOverrun> few;
  float* next = to;
  for (const size_t count : ramps.counts) {
    const float value = *features++;
    *next = value;
    // Most features are indicators, which need no more. The others write over the spare copies.
    for (size_t k = 1; k < count; k += hn::Lanes(few)) {
      hn::StoreU(hn::Set(few, value), few, next + k);
    }
    next += count;
  }
}

void ramp_row(const Ramps& ramps, float* to) {
  const hn::ScalableTag<float> d;
  for (size_t i = 0, size = ramps.centre.size(); i < size; i += hn::Lanes(d)) {
    const auto load = [&](const float* from) HWY_ATTR { return hn::LoadN(d, from + i, size - i); };
    const auto value = load(to);
    const auto reach = load(ramps.reach.data());
    const auto scaled =
        hn::Mul(hn::Sub(value, load(ramps.centre.data())), load(ramps.factor.data()));
    hn::StoreN(hn::IfThenElse(hn::IsNaN(value), load(ramps.gap.data()),
                              hn::Clamp(scaled, hn::Neg(reach), reach)),
               d, to + i, size - i);
  }
}

// In two passes, since reading values that were just stored in pieces would stall.
void ramp_all(const Ramps& ramps, Block<const float> features, std::span<const size_t> rows,
              Block<float> to) {
  for (size_t i = 0; i < rows.size(); ++i) repeat_features(ramps, features.row(rows[i]), to.row(i));
  for (size_t i = 0; i < rows.size(); ++i) ramp_row(ramps, to.row(i));
}

void activate_all(Block<float> values, Block<float> slopes) {
  const hn::ScalableTag<float> d;
  const auto half = hn::Set(d, 0.5F);
  for (size_t j = 0; j < values.rows; ++j) {
    for (size_t i = 0; i < values.cols; i += hn::Lanes(d)) {
      const size_t left = values.cols - i;
      const auto z = hn::LoadN(d, values.row(j) + i, left);
      const auto squares = hn::MulAdd(z, z, hn::Set(d, 4));
      // One Newton step brings the processor's estimate to a float's precision.
      auto root = hn::ApproximateReciprocalSqrt(squares);
      root = hn::Mul(root,
                     hn::NegMulAdd(hn::Mul(half, squares), hn::Mul(root, root), hn::Set(d, 1.5F)));
      const auto share = hn::Mul(z, root);
      const auto gate = hn::MulAdd(half, share, half);
      hn::StoreN(hn::Mul(z, gate), d, values.row(j) + i, left);
      if (slopes.rows == 0) continue;
      hn::StoreN(hn::MulAdd(hn::Add(share, share), hn::Mul(root, root), gate), d, slopes.row(j) + i,
                 left);
    }
  }
}

void scale_all(Block<float> values, Block<const float> factors) {
  for (size_t j = 0; j < values.rows; ++j) {
    hn::Transform1(hn::ScalableTag<float>(), values.row(j), values.cols, factors.row(j),
                   [](auto, auto value, auto factor) HWY_ATTR { return hn::Mul(value, factor); });
  }
}

void decay_and_average_all(std::span<float> weights, float kept, std::span<float> average,
                           float share) {
  const hn::ScalableTag<float> d;
  hn::Transform(d, weights.data(), weights.size(),
                [=](auto tag, auto value) HWY_ATTR { return hn::Mul(value, hn::Set(tag, kept)); });
  hn::Transform1(d, average.data(), average.size(), weights.data(),
                 [=](auto tag, auto mean, auto value) HWY_ATTR {
                   return hn::MulAdd(hn::Set(tag, share), hn::Sub(value, mean), mean);
                 });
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

void apply(const Ramps& ramps, Block<const float> features, std::span<const size_t> rows,
           Block<float> to) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(ramp_all)(ramps, features, rows, to);
}

void activate(Block<float> values, Block<float> slopes) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(activate_all)(values, slopes);
}

void scale(Block<float> values, Block<const float> factors) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(scale_all)(values, factors);
}

void decay_and_average(std::span<float> weights, float kept, std::span<float> average,
                       float share) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(decay_and_average_all)(weights, kept, average, share);
}

void exponentiate(std::span<double> values) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(exponentiate_all)(values);
}

void adam(const AdamStep& step) { HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(adam_all)(step); }

}  // namespace pllf::dense
#endif
