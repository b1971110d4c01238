#include "kernels/algebra/sparse_cholesky.hpp"

#include <vector>

#include <gtest/gtest.h>

#include "kernels/algebra/dense.hpp"
#include "kernels/core/random.hpp"

namespace swathe::kernels {
namespace {

// From a diagonal factor to one so full that it takes several of the widest blocks.
TEST(SparseCholesky, undoes_the_product_with_its_matrix) {
  const Executor exec({.backend = Backend::cpu});
  constexpr double kShift = 0.01;
  Random random(1);
  for (const auto& [order, row_entries] : {std::pair{1, 1}, {40, 0}, {300, 2}, {400, 9}}) {
    std::vector<SparseEntry> entries;
    Matrix<double> dense(order, order);
    for (int i = 0; i < order * row_entries; ++i) {
      const SparseEntry entry{i / row_entries, static_cast<int>(random.uniform() * order),
                              random.uniform() - 0.5};
      entries.push_back(entry);
      dense(entry.row, entry.column) += entry.value;
    }
    Matrix<double> wanted(order, 5);
    for (double& value : wanted.flat()) value = random.uniform();
    Matrix<double> sides = transposed_product(dense, product(dense, wanted));
    for (std::size_t i = 0; i < sides.flat().size(); ++i) {
      sides.flat()[i] += kShift * wanted.flat()[i];
    }

    Matrix<double> found(order, 5);
    SparseCholesky(exec, order, entries, kShift, {}).solve(exec, sides, found.view());
    for (std::size_t i = 0; i < found.flat().size(); ++i) {
      ASSERT_NEAR(found.flat()[i], wanted.flat()[i], 1e-9) << "order " << order;
    }
  }
}

}  // namespace
}  // namespace swathe::kernels
