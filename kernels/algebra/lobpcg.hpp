#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "kernels/algebra/dense.hpp"
#include "kernels/algebra/tall.hpp"

namespace swathe::kernels {

/// A large symmetric matrix, known by what it does to vectors in the executor's memory.
struct EigenProblem {
  std::string_view task;  ///< Names the work in progress reports and warnings.
  /// Solutions are orthogonal to this vector. Its size is the order of the matrix.
  std::vector<double> excluded;
  std::function<void(ConstVectors in, Vectors out)> apply;
  /// Optional: about the inverse of `apply`, and positive definite. `level` estimates the highest
  /// eigenvalue that is wanted.
  std::function<void(ConstVectors in, Vectors out, double level)> precondition = {};
  double resolution = 0;  ///< A residual this small is lost in the rounding of `apply`.
};

/// About the most memory that `lowest_eigenpairs` and a preconditioner's two spare blocks hold.
double eigensolver_bytes(std::size_t order, std::size_t count);

/// Job: the `count` lowest eigenpairs, ascending, by LOBPCG (Knyazev 2001). `count` must be below
/// the order. Vectors have unit length and fixed signs. As a block method it also finds every copy
/// of a repeated eigenvalue. If it runs out of iterations, it warns and returns what it has.
EigenPairs lowest_eigenpairs(Executor& exec, const EigenProblem& problem, std::size_t count);

}  // namespace swathe::kernels
