#pragma once

#include <cuda_runtime.h>

#include "kernels/core/executor.hpp"

struct cublasContext;

namespace swathe::kernels::cuda {

/// A cuBLAS handle on one stream. The library is loaded when the first handle is made, because
/// merely linking it makes a process 150 MiB larger.
class Blas {
 public:
  explicit Blas(cudaStream_t stream);
  ~Blas();
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;

  cublasContext* handle() const { return handle_; }

 private:
  cublasContext* handle_ = nullptr;
};

/// The executor's handle, made on first use.
Blas& blas(const Executor& exec);

enum class Transpose { neither, left, right };

/// product = scale * left * right + keep * product, on row-major device matrices, in full
/// precision (never TF32).
void multiply(const Executor& exec, MatrixView<const float> left, MatrixView<const float> right,
              MatrixView<float> product, Transpose transpose, float scale = 1, float keep = 0);
void multiply(const Executor& exec, MatrixView<const double> left, MatrixView<const double> right,
              MatrixView<double> product, Transpose transpose, double scale = 1, double keep = 0);

}  // namespace swathe::kernels::cuda
