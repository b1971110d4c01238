#include "kernels/algebra/sparse_cholesky.hpp"

#include <stdexcept>
#include <vector>

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCholesky>

#include "kernels/core/parallel.hpp"
#include "kernels/core/require.hpp"

namespace swathe::kernels {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

constexpr double kBytesPerEntry = sizeof(double) + sizeof(int);

Sparse normal_matrix(std::size_t order, std::span<const SparseEntry> entries) {
  std::vector<Eigen::Triplet<double>> triplets;
  triplets.reserve(entries.size());
  for (const auto& [row, column, value] : entries) triplets.emplace_back(row, column, value);
  Sparse matrix(static_cast<Eigen::Index>(order), static_cast<Eigen::Index>(order));
  matrix.setFromTriplets(triplets.begin(), triplets.end());
  return Sparse(matrix.transpose()) * matrix;
}

/// The entries of the factor, from the elimination tree of the upper triangle. Eigen counts them
/// too, but allocates at once, and in 32 bits. Counting stops soon after `limit`.
std::size_t count_fill(const Sparse& upper, std::size_t limit) {
  std::vector<int> parent(upper.rows(), -1);
  std::vector<int> visitor(upper.rows(), -1);
  std::size_t count = upper.rows();
  for (int k = 0; k < upper.rows() && count <= limit; ++k) {
    for (Sparse::InnerIterator entry(upper, k); entry; ++entry) {
      for (int node = entry.index(); node < k && visitor[node] != k; node = parent[node]) {
        if (parent[node] < 0) parent[node] = k;
        visitor[node] = k;
        ++count;
      }
    }
  }
  return count;
}

}  // namespace

struct SparseCholesky::Factor {
  Eigen::PermutationMatrix<Eigen::Dynamic> order;  // The original index of each row.
  Eigen::SimplicialLDLT<Sparse, Eigen::Upper, Eigen::NaturalOrdering<int>> ldlt;
};

SparseCholesky::SparseCholesky(const Executor& exec, std::size_t order,
                               std::span<const SparseEntry> entries, double shift, Refusal refusal)
    : factor_(std::make_unique<Factor>()) {
  Sparse upper = normal_matrix(order, entries);
  Eigen::AMDOrdering<int>()(upper, factor_->order);
  upper.selfadjointView<Eigen::Upper>() =
      Sparse(upper).selfadjointView<Eigen::Upper>().twistedBy(factor_->order.inverse());

  const std::size_t fill = count_fill(upper, kMostEntries);
  require(fill <= kMostEntries, refusal.job, " needs a sparse factor beyond the limit of ",
          kMostEntries, " entries; ", refusal.advice);
  exec.require_memory(kBytesPerEntry * static_cast<double>(fill), refusal.job, refusal.advice);

  factor_->ldlt.setShift(shift).compute(upper);
  if (factor_->ldlt.info() != Eigen::Success) {
    throw std::runtime_error(join_text(refusal.job, " met a matrix with no Cholesky factor"));
  }
}

SparseCholesky::~SparseCholesky() = default;

void SparseCholesky::solve(const Executor& exec, MatrixView<const double> in,
                           MatrixView<double> out) const {
  const auto& original = factor_->order.indices();
  parallel_for(exec, in.cols, [&](std::size_t column, std::size_t) {
    Eigen::VectorXd values(original.size());
    for (Eigen::Index i = 0; i < values.size(); ++i) values[i] = in(original[i], column);
    const Eigen::VectorXd solution = factor_->ldlt.solve(values);
    for (Eigen::Index i = 0; i < values.size(); ++i) out(original[i], column) = solution[i];
  });
}

}  // namespace swathe::kernels
