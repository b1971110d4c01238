#include <chrono>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>

#include "kernels/core/blas.cuh"
#include "kernels/core/cuda.cuh"
#include "kernels/core/device.hpp"
#include "kernels/core/device_fault.hpp"
#include "kernels/core/streams.cuh"

namespace swathe::kernels {
namespace cuda {
namespace {

/// The device and pinned memory that this process holds.
class Allocations {
 public:
  /// Never destroyed, since a static object may hold a block.
  static Allocations& all() {
    static Allocations* const allocations = new Allocations;
    return *allocations;
  }

  /// Counts `memory` until the block gives it to `Release`.
  template <cudaError_t (*Release)(void*)>
  Block adopt(void* memory, std::size_t bytes) {
    Block block(static_cast<std::byte*>(memory), BlockDeleter{release<Release>});
    const std::lock_guard lock(mutex_);
    sizes_[memory] = bytes;
    return block;
  }

  std::size_t total_bytes() const {
    const std::lock_guard lock(mutex_);
    std::size_t total = 0;
    for (const auto& [memory, bytes] : sizes_) total += bytes;
    return total;
  }

 private:
  template <cudaError_t (*Release)(void*)>
  static void release(void* memory) {
    const std::lock_guard lock(all().mutex_);
    all().sizes_.erase(memory);
    Release(memory);
  }

  mutable std::mutex mutex_;
  std::unordered_map<void*, std::size_t> sizes_;
};

Block allocate_device(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating device memory");
  return Allocations::all().adopt<cudaFree>(memory, bytes);
}

class CudaFence final : public Fence {
 public:
  explicit CudaFence(cudaStream_t stream) : stream_(stream) {
    // A spinning wait would cost a CPU core's power for as long as the GPU works.
    check(cudaEventCreateWithFlags(&event_, cudaEventBlockingSync | cudaEventDisableTiming),
          "creating an event");
  }
  ~CudaFence() override { cudaEventDestroy(event_); }
  CudaFence(const CudaFence&) = delete;
  CudaFence& operator=(const CudaFence&) = delete;

  void record() override { check(cudaEventRecord(event_, stream_), "recording an event"); }
  void wait() override { check(cudaEventSynchronize(event_), "running kernels"); }
  bool is_reached() const {
    const cudaError_t status = cudaEventQuery(event_);
    if (status != cudaErrorNotReady) check(status, "running kernels");
    return status == cudaSuccess;
  }
  void hold_back(cudaStream_t other) {
    check(cudaStreamWaitEvent(other, event_), "joining streams");
  }

 private:
  cudaStream_t stream_;
  cudaEvent_t event_ = nullptr;
};

cudaDeviceProp read_properties() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0), "reading the GPU's properties");
  // Lets a card with memory of its own run the code that a Jetson would.
  const char* forced = std::getenv("SWATHE_INTEGRATED_GPU");
  if (forced != nullptr && std::string_view(forced) == "1") properties.integrated = 1;
  return properties;
}

std::unique_ptr<Partition> partition_if_fewer(std::size_t wanted, std::size_t present) {
  return wanted > 0 && wanted < present ? std::make_unique<Partition>(wanted) : nullptr;
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(std::size_t multiprocessors)
      : properties_(read_properties()),
        partition_(partition_if_fewer(multiprocessors, properties_.multiProcessorCount)),
        stream_(partition_ ? partition_->make_stream() : make_stream()),
        upload_stream_(make_stream()),
        idle_(stream_.get()),
        uploaded_(upload_stream_.get()) {}
  ~CudaDevice() override { cudaStreamSynchronize(stream()); }

  std::string name() const override {
    return std::string(properties_.name) + ", " + std::to_string(multiprocessors()) +
           " multiprocessors";
  }
  std::size_t available_bytes() const override {
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes), "reading the GPU's memory");
    // On a Jetson the free figure leaves out page cache that an allocation would reclaim.
    return is_integrated() ? total_bytes - Allocations::all().total_bytes() : free_bytes;
  }

  Arena::Allocate allocator() const override { return allocate_device; }
  Block allocate_pinned(std::size_t bytes) override {
    void* memory = nullptr;
    check(cudaMallocHost(&memory, bytes), "allocating pinned memory");
    return Allocations::all().adopt<cudaFreeHost>(memory, bytes);
  }
  bool is_integrated() const override { return properties_.integrated != 0; }
  const std::byte* address_of(const std::byte* host) const override {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, host), "looking up host memory");
    if (attributes.type != cudaMemoryTypeHost) return nullptr;
    return static_cast<const std::byte*>(attributes.devicePointer);
  }

  void copy(const void* source, void* destination, std::size_t bytes) override {
    check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, stream()), "copying");
  }
  void upload_ahead(const void* source, void* destination, std::size_t bytes) override {
    check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, upload_stream_.get()),
          "uploading");
    uploaded_.record();
    uploaded_.hold_back(stream());
  }
  void zero(void* destination, std::size_t bytes) override {
    check(cudaMemsetAsync(destination, 0, bytes, stream()), "clearing memory");
  }

  void wait() override {
    // Jobs wait often and briefly, and waking from sleep can take longer than the work did.
    constexpr std::chrono::microseconds kLongestSpin{200};
    const auto start = std::chrono::steady_clock::now();
    idle_.record();
    while (!idle_.is_reached()) {
      if (std::chrono::steady_clock::now() - start > kLongestSpin) return idle_.wait();
    }
  }
  std::unique_ptr<Fence> make_fence() override { return std::make_unique<CudaFence>(stream()); }

  cudaStream_t stream() const { return stream_.get(); }
  std::size_t multiprocessors() const {
    return partition_ ? partition_->multiprocessors() : properties_.multiProcessorCount;
  }
  Blas& blas() {
    if (!blas_) blas_.emplace(stream());
    return *blas_;
  }

 private:
  cudaDeviceProp properties_;
  std::unique_ptr<Partition> partition_;
  Stream stream_;
  Stream upload_stream_;
  CudaFence idle_;
  CudaFence uploaded_;
  std::optional<Blas> blas_;
};

CudaDevice& device_of(const Executor& exec) {
  return static_cast<CudaDevice&>(exec.device());
}

__global__ void probe_kernel() {}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report this error again as its own.
  throw DeviceFault(std::string("CUDA failed ") + action + ": " + cudaGetErrorString(status));
}

cudaStream_t stream(const Executor& exec) {
  return device_of(exec).stream();
}

std::size_t multiprocessors(const Executor& exec) {
  return device_of(exec).multiprocessors();
}

Blas& blas(const Executor& exec) {
  return device_of(exec).blas();
}

}  // namespace cuda

std::string probe_cuda_device() {
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  if (driver_version == 0) return "no working NVIDIA driver is installed";
  // Loading a kernel also finds a card that this build has no code for.
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, cuda::probe_kernel);
  cudaGetLastError();
  return status == cudaSuccess ? "" : cudaGetErrorString(status);
}

std::unique_ptr<Device> open_cuda_device(std::size_t multiprocessors) {
  return std::make_unique<cuda::CudaDevice>(multiprocessors);
}

}  // namespace swathe::kernels
