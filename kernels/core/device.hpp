#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "kernels/core/arena.hpp"

namespace swathe::kernels {

/// A point in a device's work that the host can sleep until.
class Fence {
 public:
  virtual ~Fence() = default;

  /// Moves the fence behind everything given to the device so far.
  virtual void record() = 0;
  virtual void wait() = 0;
};

/// The memory and the work queue behind an executor.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string name() const = 0;
  /// What a new job could have at most.
  virtual std::size_t available_bytes() const = 0;

  virtual Arena::Allocate allocator() const = 0;
  virtual Block allocate_pinned(std::size_t bytes) = 0;
  /// True where host and device have one memory, as on a Jetson.
  virtual bool is_integrated() const = 0;
  /// Where primitives can read this host memory as it lies, or null. A GPU needs it pinned.
  virtual const std::byte* address_of(const std::byte* host) const = 0;

  virtual void copy(const void* source, void* destination, std::size_t bytes) = 0;
  /// Copies alongside the work already queued; later work waits for it. The caller makes sure that
  /// nothing queued still reads `destination`.
  virtual void upload_ahead(const void* source, void* destination, std::size_t bytes) = 0;
  virtual void zero(void* destination, std::size_t bytes) = 0;

  virtual void wait() = 0;
  virtual std::unique_ptr<Fence> make_fence() = 0;
};

std::unique_ptr<Device> open_cpu_device();

/// These two exist only in a CUDA build.
std::unique_ptr<Device> open_cuda_device(std::size_t multiprocessors);
std::string probe_cuda_device();

}  // namespace swathe::kernels
