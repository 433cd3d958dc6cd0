#include "pllf/descent_steps.hpp"
#include "support.hpp"
#include "vectors.hpp"

namespace pllf::test {
namespace {

INSTANTIATE_TEST_SUITE_P(All, Vectors, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

TEST_P(Vectors, DenseProductsMatchPlainLoops) {
  Random random(4);
  for (int trial = 0; trial < 30; ++trial) {
    const size_t m = 1 + random.below(11);
    const size_t k = 1 + random.below(11);
    const size_t n = 1 + random.below(trial < 5 ? 1500 : 70);
    const auto a = normal_matrix(random, m, k);
    const auto b = normal_matrix(random, k, n);
    const auto c = normal_matrix(random, m, n);
    Matrix<double> product(m, n);
    Matrix<double> dots(m, k);
    Matrix<double> gated(k, n);
    for (size_t i = 0; i < m; ++i) {
      for (size_t p = 0; p < k; ++p) {
        for (size_t j = 0; j < n; ++j) {
          product(i, j) += a(i, p) * b(p, j);
          dots(i, p) += c(i, j) * b(p, j);
          gated(p, j) += b(p, j) > 0 ? a(i, p) * c(i, j) : 0;
        }
      }
    }
    Matrix<double> result(m, n);
    dense::multiply(block(a), block(b), block(result));
    EXPECT_LT(rms_difference(result, product), 1e-12);
    result = {m, k};
    dense::add_dots(block(c), block(b), block(result));
    EXPECT_LT(rms_difference(result, dots), 1e-11);
    result = b;
    dense::multiply(block(a), block(c), block(result), dense::Product::gated);
    EXPECT_LT(rms_difference(result, gated), 1e-12);
  }
}

}  // namespace
}  // namespace pllf::test
