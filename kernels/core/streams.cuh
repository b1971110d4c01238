#pragma once

#include <cstddef>
#include <memory>

#include <cuda.h>
#include <cuda_runtime.h>

namespace swathe::kernels::cuda {

struct StreamDeleter {
  void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
};
using Stream = std::unique_ptr<CUstream_st, StreamDeleter>;

Stream make_stream();

/// A share of the GPU's multiprocessors (a green context). It lets a large card stand in for a
/// small one, or leaves room for other work.
class Partition {
 public:
  /// The driver rounds the count up to a size that the card can split off.
  explicit Partition(std::size_t multiprocessors);
  ~Partition();
  Partition(const Partition&) = delete;
  Partition& operator=(const Partition&) = delete;

  std::size_t multiprocessors() const { return multiprocessors_; }
  Stream make_stream() const;

 private:
  CUgreenCtx context_ = nullptr;
  std::size_t multiprocessors_ = 0;
};

}  // namespace swathe::kernels::cuda
