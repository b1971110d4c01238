#include "kernels/algebra/lobpcg.hpp"

#include <cmath>
#include <numbers>

#include "kernels/algebra/sparse_cholesky.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::kernels {
namespace {

/// The Laplacian of a ring. Its eigenvalues are 2 - 2 cos(2 pi k / order), nearly all twice over.
Matrix<double> ring(std::size_t order) {
  Matrix<double> matrix(order, order);
  for (std::size_t i = 0; i < order; ++i) {
    matrix(i, i) = 2;
    matrix(i, (i + 1) % order) -= 1;
    matrix((i + 1) % order, i) -= 1;
  }
  return matrix;
}

EigenPairs solve(Executor& exec, const Matrix<double>& matrix, std::size_t count) {
  const auto apply = [&](ConstVectors in, Vectors out) {
    const Matrix<double> image = product(matrix, exec.download(in));
    exec.copy(image.flat(), out.data);
  };
  return lowest_eigenpairs(exec, {"a test", std::vector<double>(matrix.rows(), 1), apply}, count);
}

SWATHE_BACKEND_SUITE(Lobpcg);

TEST_P(Lobpcg, finds_both_of_each_repeated_eigenvalue_at_any_order) {
  for (const auto& [order, count] :
       {std::pair{2U, 1U}, {3U, 2U}, {7U, 3U}, {10U, 9U}, {13U, 2U}, {101U, 5U}, {90U, 20U}}) {
    const EigenPairs pairs = solve(exec(), ring(order), count);
    const Matrix<double> lengths = transposed_product(pairs.vectors, pairs.vectors);
    const Matrix<double> image = product(ring(order), pairs.vectors);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t waves = i / 2 + 1;
      const double value =
          2 - 2 * std::cos(2 * std::numbers::pi * static_cast<double>(waves) / order);
      EXPECT_NEAR(pairs.values[i], value, 1e-8) << "order " << order;
      EXPECT_NEAR(image(1, i), value * pairs.vectors(1, i), 1e-4);
      for (std::size_t j = 0; j < count; ++j) EXPECT_NEAR(lengths(i, j), i == j ? 1 : 0, 1e-10);
    }
  }
  EXPECT_TRUE(warnings().empty());
}

TEST_P(Lobpcg, warns_if_it_cannot_settle) {
  Matrix<double> lopsided = ring(30);
  lopsided(0, 9) = 0.5;
  EXPECT_TRUE(std::isfinite(solve(exec(), lopsided, 2).values[1]));
  ASSERT_EQ(warnings().size(), 1);
  EXPECT_NE(warnings()[0].find("did not settle"), std::string::npos);
}

std::vector<SparseEntry> scattered_entries(std::int32_t order) {
  std::vector<SparseEntry> entries;
  for (std::int32_t i = 0; i < order; ++i) {
    entries.insert(entries.end(),
                   {{i, i, 3}, {i, (7 * i + 1) % order, -1}, {i, i * i % order, 0.5}});
  }
  return entries;
}

TEST(SparseCholesky, solves_the_normal_equations) {
  const Executor exec({.backend = Backend::cpu});
  const std::vector<SparseEntry> entries = scattered_entries(61);
  Matrix<double> dense(61, 61);
  for (const SparseEntry& entry : entries) dense(entry.row, entry.column) += entry.value;
  Matrix<double> inverse(61, 61);
  SparseCholesky(exec, 61, entries, 0, {})
      .solve(exec, transposed_product(dense, dense), inverse.view());
  for (std::size_t a = 0; a < 61; ++a) {
    for (std::size_t b = 0; b < 61; ++b) ASSERT_NEAR(inverse(a, b), a == b ? 1 : 0, 1e-12);
  }
}

TEST(SparseCholesky, refuses_a_factor_that_would_not_fit) {
  const Executor exec({.backend = Backend::cpu, .memory_limit_bytes = 200'000});
  EXPECT_TRUE(test::refuses(
      [&] {
        const SparseCholesky factors(exec, 1009, scattered_entries(1009), 0,
                                     {"the job", "do less"});
      },
      {"the job needs", "do less"}));
}

}  // namespace
}  // namespace swathe::kernels
