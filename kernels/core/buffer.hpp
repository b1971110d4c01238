#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "kernels/core/views.hpp"

namespace swathe::kernels {

/// Every allocation starts on this boundary, which suits both SIMD loads and GPU transactions.
inline constexpr std::size_t kAlignmentBytes = 256;

struct BlockDeleter {
  void (*release)(void*) = nullptr;
  void operator()(std::byte* memory) const { release(memory); }
};

/// Owned bytes in host, pinned or device memory.
using Block = std::unique_ptr<std::byte, BlockDeleter>;

/// A matrix in an executor's memory. The host may read it directly only on the CPU back end.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Block block, MatrixView<T> view) : block_(std::move(block)), view_(view) {}

  T* data() const { return view_.data; }
  std::size_t size() const { return view_.size(); }
  MatrixView<T> view() const { return view_; }
  std::span<T> flat() const { return view_.flat(); }

 private:
  Block block_;  // Empty where the CPU back end shares the caller's memory.
  MatrixView<T> view_;
};

}  // namespace swathe::kernels
