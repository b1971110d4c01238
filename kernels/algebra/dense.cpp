#include "kernels/algebra/dense.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

// Eigen's shortcut for small products fuses its multiply-adds only where the result happens to be
// aligned, so equal inputs could round differently from one call to the next.
#define EIGEN_GEMM_TO_COEFFBASED_THRESHOLD 0
#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "kernels/core/parallel.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kPanelRows = 48;

/// Eigen's matrices are column-major, so it sees each of ours transposed.
Eigen::Map<const Eigen::MatrixXd> transposed(MatrixView<const double> matrix) {
  return {matrix.data, static_cast<Eigen::Index>(matrix.cols),
          static_cast<Eigen::Index>(matrix.rows)};
}

Eigen::Map<Eigen::MatrixXd> transposed_output(MatrixView<double> matrix) {
  return {matrix.data, static_cast<Eigen::Index>(matrix.cols),
          static_cast<Eigen::Index>(matrix.rows)};
}

}  // namespace

EigenPairs symmetric_eigen(MatrixView<const double> matrix) {
  const std::size_t order = matrix.rows;
  EigenPairs pairs{std::vector<double>(order), Matrix<double>(order, order)};
  if (order == 0) return pairs;
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(transposed(matrix));
  if (solver.info() != Eigen::Success) throw std::runtime_error("an eigensolver did not converge");
  std::reverse_copy(solver.eigenvalues().begin(), solver.eigenvalues().end(), pairs.values.begin());
  transposed_output(pairs.vectors.view()) = solver.eigenvectors().rowwise().reverse().transpose();
  return pairs;
}

Matrix<double> inverse_cholesky(MatrixView<const double> matrix) {
  const Eigen::LLT<Eigen::MatrixXd> factor(transposed(matrix));
  if (factor.info() != Eigen::Success) throw std::runtime_error("a matrix has no Cholesky factor");
  Matrix<double> inverse(matrix.rows, matrix.rows);
  auto lower = transposed_output(inverse.view());
  lower.setIdentity();
  factor.matrixL().solveInPlace(lower);
  return inverse;
}

void solve_in_place(MatrixView<double> matrix, MatrixView<double> right) {
  auto system = transposed_output(matrix);
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>, Eigen::Upper> factor(system);
  if (factor.info() != Eigen::Success) throw std::runtime_error("a matrix has no Cholesky factor");
  Eigen::MatrixXd solution = transposed_output(right).transpose();
  factor.solveInPlace(solution);
  transposed_output(right) = solution.transpose();
}

Matrix<double> product(MatrixView<const double> left, MatrixView<const double> right) {
  Matrix<double> result(left.rows, right.cols);
  add_product(left, right, result.view());
  return result;
}

void add_product(MatrixView<const double> left, MatrixView<const double> right,
                 MatrixView<double> sum) {
  transposed_output(sum).noalias() += transposed(right) * transposed(left);
}

Matrix<double> transposed_product(MatrixView<const double> left, MatrixView<const double> right) {
  Matrix<double> result(left.cols, right.cols);
  transposed_output(result.view()).noalias() = transposed(right) * transposed(left).transpose();
  return result;
}

void add_outer_products(const Executor& exec, MatrixView<const double> rows,
                        MatrixView<double> sum) {
  const std::size_t panels = divide_up(sum.rows, kPanelRows);
  parallel_for(exec, panels, [&](std::size_t item, std::size_t) {
    // The last panel is the widest, so it starts first.
    const std::size_t panel = panels - 1 - item;
    const auto first = static_cast<Eigen::Index>(panel * kPanelRows);
    const auto end = static_cast<Eigen::Index>(std::min((panel + 1) * kPanelRows, sum.rows));
    transposed_output(sum).block(0, first, end, end - first).noalias() +=
        transposed(rows).topRows(end) * transposed(rows).middleRows(first, end - first).transpose();
  });
}

void fix_signs(MatrixView<double> columns) {
  std::vector<double> largest(columns.cols);
  for (std::size_t r = 0; r < columns.rows; ++r) {
    for (std::size_t c = 0; c < columns.cols; ++c) {
      if (std::abs(columns(r, c)) > std::abs(largest[c])) largest[c] = columns(r, c);
    }
  }
  for (std::size_t r = 0; r < columns.rows; ++r) {
    for (std::size_t c = 0; c < columns.cols; ++c) {
      if (largest[c] < 0) columns(r, c) = -columns(r, c);
    }
  }
}

}  // namespace swathe::kernels
