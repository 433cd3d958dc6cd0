#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

/// The arithmetic of the learners' inner loops. Eigen fixes its instruction set when it is
/// compiled; these choose theirs at run time, so a portable build still gets AVX-512.
namespace pllf::dense {

/// Part of a row-major matrix, whose rows start `stride` numbers apart.
template <class T>
struct Block {
  T* data;
  std::size_t rows;
  std::size_t cols;
  std::size_t stride = cols;

  T* row(std::size_t i) const { return data + i * stride; }
  Block columns(std::size_t first, std::size_t count) const {
    return {data + first, rows, count, stride};
  }
  Block part(std::size_t first_row, std::size_t count) const {
    return {row(first_row), count, cols, stride};
  }
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator Block<const T>() const { return {data, rows, cols, stride}; }
};

/// Storage whose rows start on cache lines, an odd number apart so that they do not evict each
/// other.
template <class T>
class Panel {
 public:
  Panel() = default;
  Panel(std::size_t rows, std::size_t cols) { resize(rows, cols); }
  Panel(Panel&&) noexcept = default;
  Panel& operator=(Panel&&) noexcept = default;

  /// Keeps no values.
  Block<T> resize(std::size_t rows, std::size_t cols) {
    constexpr std::size_t kLine = 64 / sizeof(T);
    const std::size_t stride = ((cols + kLine - 1) / kLine | 1U) * kLine;
    if (storage_.size() < rows * stride + kLine) storage_.resize(rows * stride + kLine);
    void* start = storage_.data();
    std::size_t room = storage_.size() * sizeof(T);
    return block_ = {static_cast<T*>(std::align(64, 0, start, room)), rows, cols, stride};
  }

  Block<T> block() { return block_; }
  Block<const T> block() const { return block_; }

 private:
  std::vector<T> storage_;
  Block<T> block_{};
};

enum class Product : unsigned char {
  plain,      ///< c = a b
  turned,     ///< c = transpose(a) b
  rectified,  ///< c = max(a b, 0)
  gated,      ///< c = transpose(a) b where c was positive, and 0 elsewhere
};

void multiply(Block<const float> a, Block<const float> b, Block<float> c,
              Product kind = Product::plain);
void multiply(Block<const double> a, Block<const double> b, Block<double> c,
              Product kind = Product::plain);

/// c += a transpose(b)
void add_dots(Block<const float> a, Block<const float> b, Block<float> c);
void add_dots(Block<const double> a, Block<const double> b, Block<double> c);

/// Row j becomes (x - mean[j]) * factor[j], with 0 for NaN.
void standardise(Block<float> x, std::span<const double> mean, std::span<const double> factor);
void standardise(Block<double> x, std::span<const double> mean, std::span<const double> factor);

/// Functions of one feature each: clamp((x - centre) * factor, -reach, reach), or `gap` for NaN.
struct Ramps {
  std::vector<std::size_t> counts;  ///< Per feature, how many of them in turn are its own.
  std::vector<float> centre, factor, reach, gap;
};
/// Writes them for these `rows` of the features. Each row of `to` needs room for `kOverrun` more.
void apply(const Ramps& ramps, Block<const float> features, std::span<const std::size_t> rows,
           Block<float> to);
inline constexpr std::size_t kOverrun = 4;

/// Replaces each z with z (1 + z / sqrt(z^2 + 4)) / 2, which is nearly the SiLU and needs no
/// exponential. `slopes` gets the derivatives, unless it has no rows.
void activate(Block<float> values, Block<float> slopes);
/// values *= factors
void scale(Block<float> values, Block<const float> factors);
/// average += share * (kept * weights - average), and weights *= kept
void decay_and_average(std::span<float> weights, float kept, std::span<float> average, float share);

void exponentiate(std::span<double> values);

/// One step of Adam with PyTorch's constants. `step` counts from 1.
struct AdamStep {
  std::span<float> weights, mean, square;
  std::span<const float> gradient;
  double rate, weight_decay;
  int step;
};
void adam(const AdamStep& step);

}  // namespace pllf::dense
