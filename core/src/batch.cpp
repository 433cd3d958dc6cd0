#include "pllf/batch.hpp"

#include <algorithm>
#include <array>
#include <type_traits>
#include <vector>

#include "pllf/error.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "batch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pllf::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Rows in one pass. Their sum is kept in T, and strided targets are copied this many at a time.
constexpr size_t kBlock = 512;

template <class T>
struct Table {
  explicit Table(const Loss& loss)
      : left(static_cast<T>(loss.slopes()[loss.origin()])),
        right(static_cast<T>(loss.slopes()[loss.origin() + 1])),
        first_slope(static_cast<T>(loss.slopes()[0])),
        first_intercept(static_cast<T>(loss.intercepts()[0])) {
    pieces.reserve(loss.breakpoints().size());
    for (size_t i = 0; i < loss.breakpoints().size(); ++i) {
      if (loss.slopes()[i] == loss.slopes()[i + 1]) continue;
      pieces.push_back({static_cast<T>(loss.breakpoints()[i]), static_cast<T>(loss.slopes()[i + 1]),
                        static_cast<T>(loss.intercepts()[i + 1])});
    }
  }

  struct Piece {
    T start, slope, intercept;
  };
  std::vector<Piece> pieces;
  T left, right;  // The slopes on either side of 0.
  T first_slope, first_intercept;
};

// Adjacent elements under one loss. Null is absent.
template <class T>
struct Run {
  size_t count;
  const T *predictions, *labels, *weights, *scales, *under, *over;
  T *values, *gradient, *hessian;
  T smoothing;
  bool skip_missing;
};

template <class T>
double evaluate_run(const Table<T>& table, const Run<T> run) {
  const hn::ScalableTag<T> d;
  const size_t lanes = hn::Lanes(d);
  const auto zero = hn::Zero(d);
  const auto one = hn::Set(d, 1);
  const auto half = hn::Set(d, 0.5);
  auto sum = zero;

  for (size_t i = 0; i < run.count; i += lanes) {
    const size_t count = run.count - i;
    const auto load = [&](const T* from) HWY_ATTR {
      if (from == nullptr) return one;
      return count >= lanes ? hn::LoadU(d, from + i) : hn::LoadNOr(one, d, from + i, count);
    };
    const auto store = [&](decltype(zero) lane_values, T* to) HWY_ATTR {
      if (count >= lanes) return hn::StoreU(lane_values, d, to + i);
      return hn::StoreN(lane_values, d, to + i, count);
    };

    const auto label = load(run.labels);
    const auto r = hn::Sub(label, load(run.predictions));
    const auto scale = load(run.scales);
    const auto position = run.scales ? hn::Div(r, scale) : r;
    auto slope = hn::Set(d, table.first_slope);
    auto intercept = hn::Set(d, table.first_intercept);
    for (const auto& piece : table.pieces) {
      const auto past = hn::Gt(position, hn::Set(d, piece.start));
      slope = hn::IfThenElse(past, hn::Set(d, piece.slope), slope);
      intercept = hn::IfThenElse(past, hn::Set(d, piece.intercept), intercept);
    }

    const auto under = load(run.under);
    const auto over = load(run.over);
    const auto short_of = hn::Gt(r, zero);
    const auto side = hn::IfThenElse(short_of, under, over);
    auto value = hn::Mul(side, hn::MulAdd(slope, r, hn::Mul(intercept, scale)));
    slope = hn::Mul(side, slope);

    const auto weight = load(run.weights);
    auto live = hn::Gt(hn::Abs(r), zero);
    if (run.smoothing > 0) {
      live = hn::Not(hn::IsNaN(r));
      const auto left = hn::Mul(over, hn::Set(d, table.left));
      const auto right = hn::Mul(under, hn::Set(d, table.right));
      const auto kink = hn::Mul(half, hn::Sub(right, left));
      const auto typical = hn::Mul(scale, hn::Set(d, run.smoothing));
      if (run.hessian) {
        // Only the absolute error's parabolas can be wide. Any other loss would overshoot on its
        // gentle side, or across its next breakpoint.
        auto width = hn::Set(d, static_cast<T>(0.1));
        if (table.pieces.size() == 1) {
          const auto lesser = hn::Min(right, hn::Neg(left));
          auto balance = hn::Div(lesser, hn::Max(right, hn::Neg(left)));
          balance = hn::IfThenElseZero(hn::Gt(lesser, zero), hn::Mul(balance, balance));
          width = hn::Max(width, hn::Mul(balance, balance));
        }
        const auto rise = hn::Max(kink, hn::Abs(hn::NegMulAdd(half, hn::Add(left, right), slope)));
        const auto z = hn::Div(r, typical);
        const auto reach = hn::Mul(typical, hn::Sqrt(hn::MulAdd(z, z, hn::Mul(width, width))));
        store(hn::IfThenElseZero(live, hn::Div(hn::Mul(weight, rise), reach)), run.hessian);
      }
      const auto rounding = hn::Mul(typical, hn::Set(d, static_cast<T>(kRounding)));
      const auto depth = hn::ZeroIfNegative(hn::Sub(rounding, hn::Abs(r)));
      const auto eased = hn::Mul(kink, hn::Div(depth, rounding));
      value = hn::MulAdd(hn::Mul(half, eased), depth, value);
      slope = hn::IfThenElse(short_of, hn::Sub(slope, eased), hn::Add(slope, eased));
    }

    value = hn::Mul(weight, value);
    if (run.skip_missing) value = hn::IfThenZeroElse(hn::IsNaN(label), value);
    if (run.values) store(value, run.values);
    if (run.gradient) {
      store(hn::IfThenElseZero(live, hn::Neg(hn::Mul(weight, slope))), run.gradient);
    }
    sum = hn::Add(sum, count >= lanes ? value : hn::IfThenElseZero(hn::FirstN(d, count), value));
  }
  return hn::ReduceSum(d, sum);
}

template <class T>
T* from(std::span<T> all, size_t first) {
  return all.empty() ? nullptr : all.data() + first;
}

// A run whose elements lie `targets` apart, copied so that they are adjacent.
template <class T>
double evaluate_column(const Table<T>& table, Run<T> run, size_t targets) {
  std::array<std::array<T, kBlock>, 7> scratch;  // NOLINT(*-member-init)
  const std::array inputs{&run.predictions, &run.labels, &run.under, &run.over};
  for (size_t k = 0; k < inputs.size(); ++k) {
    if (*inputs[k] == nullptr) continue;
    for (size_t i = 0; i < run.count; ++i) scratch[k][i] = (*inputs[k])[i * targets];
    *inputs[k] = scratch[k].data();
  }
  const std::array destinations{run.values, run.gradient, run.hessian};
  const std::array outputs{&run.values, &run.gradient, &run.hessian};
  for (size_t k = 0; k < outputs.size(); ++k) {
    if (destinations[k]) *outputs[k] = scratch[inputs.size() + k].data();
  }
  const double sum = evaluate_run(table, run);
  for (size_t k = 0; k < outputs.size(); ++k) {
    if (destinations[k] == nullptr) continue;
    for (size_t i = 0; i < run.count; ++i) destinations[k][i * targets] = (*outputs[k])[i];
  }
  return sum;
}

template <class T>
double evaluate_batch(std::span<const Loss> losses, const Batch<T>& in,
                      const BatchResults<T>& out) {
  const std::vector<Table<T>> tables(losses.begin(), losses.end());
  const bool uniform =
      losses.size() == 1 && in.weights.empty() && in.scales.empty() && in.smoothing.empty();
  const size_t targets = uniform ? 1 : in.targets;
  const size_t rows = in.labels.size() / targets;
  double sum = 0;
  for (size_t row = 0; row < rows; row += kBlock) {
    for (size_t target = 0; target < targets; ++target) {
      const size_t i = row * targets + target;
      const Run<T> run{.count = std::min(kBlock, rows - row),
                       .predictions = from(in.predictions, i),
                       .labels = from(in.labels, i),
                       .weights = from(in.weights, row),
                       .scales = from(in.scales, row),
                       .under = from(in.under, i),
                       .over = from(in.over, i),
                       .values = from(out.values, i),
                       .gradient = from(out.gradient, i),
                       .hessian = from(out.hessian, i),
                       .smoothing = static_cast<T>(in.smoothing.empty() ? 0 : in.smoothing[target]),
                       .skip_missing = in.skip_missing};
      const auto& table = tables[losses.size() == 1 ? 0 : target];
      sum += targets == 1 ? evaluate_run(table, run) : evaluate_column(table, run, targets);
    }
  }
  return sum;
}

}  // namespace
}  // namespace pllf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pllf {
namespace {

template <class T>
double dispatch(std::span<const Loss> losses, const Batch<T>& in, const BatchResults<T>& out) {
  const size_t size = in.labels.size();
  require(in.predictions.size() == size, "there are ", in.predictions.size(), " predictions for ",
          size, " labels");
  require(in.targets > 0 && size % in.targets == 0, size, " labels do not make rows of ",
          in.targets, " targets");
  require(losses.size() == 1 || losses.size() == in.targets, "there are ", losses.size(),
          " losses for ", in.targets, " targets; give one for all or one for each");
  const auto check = [](size_t given, size_t needed, const char* what) {
    require(given == 0 || given == needed, "the batch needs ", needed, " ", what, ", not ", given);
  };
  check(in.weights.size(), size / in.targets, "weights");
  check(in.scales.size(), size / in.targets, "scales");
  check(in.under.size(), size, "under costs");
  check(in.over.size(), size, "over costs");
  check(in.smoothing.size(), in.targets, "smoothing scales");
  check(out.values.size(), size, "places for values");
  check(out.gradient.size(), size, "places for the gradient");
  check(out.hessian.size(), size, "places for the Hessian");
  require(out.hessian.empty() || !in.smoothing.empty(), "the Hessian needs a smoothing scale");
  for (const double scale : in.smoothing) {
    require(static_cast<T>(scale) > 0, "a smoothing scale must be positive, not ", scale);
  }
  HWY_EXPORT_T(Kernels, evaluate_batch<T>);
  return HWY_DYNAMIC_DISPATCH_T(Kernels)(losses, in, out);
}

}  // namespace

double evaluate(std::span<const Loss> losses, const Batch<float>& batch,
                const BatchResults<float>& results) {
  return dispatch(losses, batch, results);
}

double evaluate(std::span<const Loss> losses, const Batch<double>& batch,
                const BatchResults<double>& results) {
  return dispatch(losses, batch, results);
}

}  // namespace pllf
#endif
