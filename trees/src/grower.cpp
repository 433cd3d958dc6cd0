#include "grower.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "split_sums.hpp"

namespace pllf::trees {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
// More rows than this hardly improve one tree, and the next tree draws others.
constexpr double kMostRows = 40'000;
// In all of a tree's leaves. With very many targets, this makes the leaves larger.
constexpr double kMostValues = 25'000;
// With more targets, splits go by this many random sums of their gradients, as in Iosipoi and
// Vakhrushev's SketchBoost (2022).
constexpr size_t kMostGradients = 7;
constexpr size_t kCount = 0;
constexpr size_t kHessian = 1;
constexpr size_t kGradient = 2;

// Per feature, the highest threshold that leaves a row above it.
struct HighestThresholds {
  explicit HighestThresholds(const Features& features) : values(features.cols(), -kInfinity) {
    const auto& x = features.values();
    for (size_t i = 0; i < x.rows(); ++i) {
      for (size_t j = 0; j < x.cols(); ++j) values[j] = x(i, j) > values[j] ? x(i, j) : values[j];
    }
    for (float& value : values) value = std::nextafter(value, -kInfinity);
  }

  std::vector<float> values;
};

}  // namespace

Grower::Grower(const Features& features, std::span<const double> unit, const TreeOptions& options)
    : x_(features.values()),
      unit_(unit),
      options_(options),
      highest_(features.derived<HighestThresholds>().values),
      gradients_(std::min(unit.size(), kMostGradients)),
      share_(std::min(options.rows, kMostRows / static_cast<double>(x_.rows()))),
      fewest_(std::max(options.leaf,
                       static_cast<size_t>(share_ * static_cast<double>(x_.rows() * unit.size()) /
                                           kMostValues))),
      terms_(x_.rows(), (kGradient + gradients_ + 2) / 3 * 3),
      above_(terms_.cols(), x_.cols() + kPadding),
      thresholds_(above_.cols()),
      gains_(x_.cols()),
      totals_(terms_.cols()),
      leaf_(2 * unit.size()),
      rows_(x_.rows()),
      spare_(x_.rows()) {}

Grower::Rows Grower::sample(const TreeDerivatives& derivatives, Random& random) {
  const size_t targets = unit_.size();
  const auto cut = static_cast<std::uint64_t>(std::ceil(share_ * 0x1p16));
  size_t count = 0;
  for (std::uint64_t row = 0, bits = 0; row < x_.rows(); ++row, bits >>= 16U) {
    if (row % 4 == 0) bits = random.bits();
    rows_[count] = static_cast<std::uint32_t>(row);
    count += static_cast<size_t>((bits & 0xffffU) < cut);
  }

  // Each target goes into one of the sums, with a random sign and by its size among the labels.
  const double largest = std::ranges::max(unit_);
  std::vector<float> factors(targets);
  std::vector<size_t> places = random.permutation(targets);
  for (size_t t = 0; t < targets; ++t) {
    factors[t] =
        static_cast<float>((random.below(2) == 0 ? 1 : -1) * std::sqrt(unit_[t] / largest));
    places[t] = kGradient + places[t] % gradients_;
  }
  const float per_target = 1 / static_cast<float>(targets);
  for (const size_t row : std::span(rows_).first(count)) {
    float* terms = &terms_(row, 0);
    const float* gradient = &derivatives.gradient[row * targets];
    const float* hessian = &derivatives.hessian[row * targets];
    if (targets == 1) {
      terms[kHessian] = *hessian;
      terms[kGradient] = *gradient;
    } else {
      std::fill_n(terms, terms_.cols(), 0);
      for (size_t t = 0; t < targets; ++t) terms[places[t]] += factors[t] * gradient[t];
      terms[kHessian] = per_target * std::reduce(hessian, hessian + targets);
    }
    terms[kCount] = terms[kHessian] > 0 ? 1 : 0;
  }
  return std::span(rows_).first(count);
}

// A threshold is the value of one of the node's own rows, so it follows their distribution.
void Grower::try_thresholds(Rows rows, std::span<const float> totals, Random& random, Split& best) {
  const size_t cols = x_.cols();
  const auto cut = static_cast<std::uint64_t>(std::ceil(options_.columns * 0x1p32));
  for (size_t j = 0; j < cols; ++j) {
    const std::uint64_t bits = random.bits();
    const float value = x_(rows[((bits >> 32U) * rows.size()) >> 32U], j);
    const float threshold = std::isnan(value) ? -kInfinity : std::min(value, highest_[j]);
    thresholds_[j] = (bits & 0xffffffffU) < cut ? threshold : kInfinity;
  }
  for (size_t k = 0; k < terms_.cols(); k += 3) {
    sum_above({&x_, rows, thresholds_.data(), terms_.data() + k, terms_.cols(), &above_(k, 0),
               &above_(k + 1, 0), &above_(k + 2, 0)});
  }

  const auto lambda = static_cast<float>(options_.lambda + 1e-6);
  const float* hessian = &above_(kHessian, 0);
  const float whole = totals[kHessian];
  std::ranges::fill(gains_, 0);
  for (size_t k = kGradient; k < kGradient + gradients_; ++k) {
    const float* right = &above_(k, 0);
    const float total = totals[k];
    const float unsplit = total * total / (whole + lambda);
    for (size_t j = 0; j < cols; ++j) {
      const float left = total - right[j];
      gains_[j] += right[j] * right[j] / (hessian[j] + lambda) +
                   left * left / (std::max(whole - hessian[j], 0.0F) + lambda) - unsplit;
    }
  }
  const auto fewest = static_cast<float>(fewest_);
  const float* count = &above_(kCount, 0);
  for (size_t j = 0; j < cols; ++j) {
    const float gain = std::min(count[j], totals[kCount] - count[j]) >= fewest ? gains_[j] : 0;
    if (gain > best.gain) best = {gain, static_cast<std::uint32_t>(j), thresholds_[j]};
  }
}

Grower::Split Grower::choose(Rows rows, Random& random) {
  for (size_t k = 0; k < terms_.cols(); k += 3) {
    std::array<float, 3> sums{};
    for (const size_t row : rows) {
      for (size_t m = 0; m < 3; ++m) sums[m] += terms_(row, k + m);
    }
    std::ranges::copy(sums, &totals_[k]);
  }
  Split best;
  // With few features, one unlucky draw would otherwise end a large branch.
  const size_t more = rows.size() >= 8 * fewest_ ? 3 : 0;
  for (size_t draw = 0; draw < options_.draws + (best.gain > 0 ? 0 : more); ++draw) {
    try_thresholds(rows, totals_, random, best);
  }
  return best;
}

size_t Grower::partition(Rows rows, const Split& split) {
  size_t left = 0;
  size_t right = 0;
  for (const std::uint32_t row : rows) {
    const auto above = static_cast<size_t>(x_(row, split.feature) > split.threshold);
    rows[left] = spare_[right] = row;
    left += 1 - above;
    right += above;
  }
  std::copy_n(spare_.begin(), right, rows.subspan(left).begin());
  return left;
}

void Grower::add_leaf(Rows rows, const TreeDerivatives& derivatives, double rate, Tree& tree) {
  const size_t targets = unit_.size();
  std::ranges::fill(leaf_, 0);
  if (targets == 1) {
    float gradient = 0;
    float hessian = 0;
    for (const size_t row : rows) {
      gradient += terms_(row, kGradient);
      hessian += terms_(row, kHessian);
    }
    leaf_ = {gradient, hessian};
  }
  for (const size_t row : targets > 1 ? rows : Rows()) {
    for (size_t t = 0; t < targets; ++t) leaf_[t] += derivatives.gradient[row * targets + t];
    for (size_t t = 0; t < targets; ++t) {
      leaf_[targets + t] += derivatives.hessian[row * targets + t];
    }
  }
  for (size_t t = 0; t < targets; ++t) {
    const double step = -leaf_[t] / (leaf_[targets + t] + options_.lambda + 1e-6);
    tree.values.push_back(static_cast<float>(rate * unit_[t] * step));
  }
}

Tree Grower::grow(const TreeDerivatives& derivatives, double rate, Random& random) {
  struct Open {
    std::uint32_t node;
    Rows rows;
    size_t depth;
  };
  Tree tree{.nodes = {{}}};
  std::vector<Open> open{{0, sample(derivatives, random), 0}};
  for (std::uint32_t leaves = 0; !open.empty();) {
    const auto [node, rows, depth] = open.back();
    open.pop_back();
    const bool splits = depth < options_.depth && rows.size() >= 2 * fewest_;
    const Split split = splits ? choose(rows, random) : Split();
    if (split.gain == 0) {
      tree.nodes[node] = {0, kInfinity, node, leaves++};
      add_leaf(rows, derivatives, rate, tree);
      continue;
    }
    const auto next = static_cast<std::uint32_t>(tree.nodes.size());
    tree.nodes.resize(next + 2);
    tree.nodes[node] = {split.feature, split.threshold, next, 0};
    const size_t left = partition(rows, split);
    open.push_back({next + 1, rows.subspan(left), depth + 1});
    open.push_back({next, rows.first(left), depth + 1});
  }
  return tree;
}

}  // namespace pllf::trees
