#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "kernels/core/arena.hpp"
#include "kernels/core/buffer.hpp"
#include "kernels/core/matrix.hpp"

namespace swathe::kernels {

class Device;

enum class Backend { automatic, cpu, cuda };

/// "auto", "cpu" or "cuda".
std::string_view to_string(Backend backend);

/// Why CUDA cannot be used here, or an empty string if it can.
std::string why_no_cuda();

struct ExecutorOptions {
  Backend backend = Backend::automatic;  ///< `cuda` without a GPU is an error.
  std::size_t threads = 0;               ///< 0: one for each core this process may use.
  std::size_t multiprocessors = 0;       ///< Confines GPU work to this many; 0: all of them.
  std::size_t memory_limit_bytes = 0;    ///< For whole jobs; 0: what the host or the GPU has.
  /// Told how far long work has come, from 0 to 1, on the calling thread.
  std::function<void(std::string_view task, double fraction)> on_progress = {};
  std::function<void(std::string_view message)> on_warning = {};
};

/// Where kernels run: the threads or the CUDA stream, and the scratch memory. One thread uses it
/// at a time.
///
/// The library has two kinds of function. A *primitive* writes to views in the executor's memory,
/// borrows only the scratch it declares, and on the GPU returns before it has run. A *job* (such as
/// every `fit_`) takes host memory, allocates what it needs and returns host values. Both throw
/// std::invalid_argument for bad input.
class Executor {
 public:
  explicit Executor(ExecutorOptions options = {});
  ~Executor();
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  Backend backend() const { return options_.backend; }
  bool on_gpu() const { return backend() == Backend::cuda; }
  std::size_t threads() const { return options_.threads; }
  Device& device() const { return *device_; }
  Arena& scratch() { return scratch_; }

  /// Uninitialised memory of this back end.
  template <class T>
  Buffer<T> allocate(std::size_t rows, std::size_t cols = 1) {
    return as_buffer<T>(allocate_bytes(rows * cols * sizeof(T)), rows, cols);
  }

  /// Uninitialised host memory that the GPU can copy to and from while the host goes on.
  template <class T>
  Buffer<T> allocate_pinned(std::size_t rows, std::size_t cols = 1) {
    return as_buffer<T>(allocate_pinned_bytes(rows * cols * sizeof(T)), rows, cols);
  }

  /// Makes host values readable by primitives. The CPU back end does not copy them, so they must
  /// outlive the result.
  template <class T>
  Buffer<const T> share(MatrixView<T> host) {
    if (!on_gpu()) return {Block{}, host};
    Block block = allocate_bytes(host.size() * sizeof(T));
    copy_bytes(host.data, block.get(), host.size() * sizeof(T));
    return as_buffer<const T>(std::move(block), host.rows, host.cols);
  }
  template <class T>
  Buffer<const T> share(std::span<T> host) {
    return share(MatrixView<T>{host.data(), host.size(), 1});
  }

  /// Waits for the work so far, and returns a copy in host memory.
  template <class T>
  Matrix<std::remove_const_t<T>> download(MatrixView<T> source) {
    Matrix<std::remove_const_t<T>> host(source.rows, source.cols);
    copy(source.flat(), host.flat().data());
    wait();
    return host;
  }
  template <class T>
  std::vector<std::remove_const_t<T>> download(std::span<T> source) {
    std::vector<std::remove_const_t<T>> host(source.size());
    copy(source, host.data());
    wait();
    return host;
  }

  /// Copies between any two kinds of memory, in order with the primitives.
  template <class T>
  void copy(std::span<T> source, std::remove_const_t<T>* destination) {
    copy_bytes(source.data(), destination, source.size_bytes());
  }
  template <class T>
  void zero(std::span<T> values) {
    zero_bytes(values.data(), values.size_bytes());
  }

  /// Sleeps until everything given to the GPU has run.
  void wait();

  /// Refuses a job that needs more than the memory limit, naming the bytes and the `advice`. The
  /// size is a double so that products of sizes cannot wrap.
  void require_memory(double bytes, std::string_view job, std::string_view advice) const;

  void report_progress(std::string_view task, double fraction) const;
  void warn(std::string_view message) const;

 private:
  template <class T>
  static Buffer<T> as_buffer(Block block, std::size_t rows, std::size_t cols) {
    const MatrixView<T> view{reinterpret_cast<T*>(block.get()), rows, cols};
    return {std::move(block), view};
  }
  Block allocate_bytes(std::size_t bytes);
  Block allocate_pinned_bytes(std::size_t bytes);
  void copy_bytes(const void* source, void* destination, std::size_t bytes);
  void zero_bytes(void* destination, std::size_t bytes);

  ExecutorOptions options_;
  std::unique_ptr<Device> device_;
  Arena scratch_;
};

}  // namespace swathe::kernels
