#pragma once

#include <cstddef>
#include <memory>
#include <optional>

namespace swathe::hal {

/// This process's resident memory now, and at its highest so far.
std::size_t resident_bytes();
std::size_t peak_resident_bytes();

/// Measures this process's GPU memory, its CUDA context included, through NVML.
class GpuMemoryMeter {
 public:
  /// Make it before the CUDA context. Inside a container NVML does not know this process by its
  /// id, and the meter then reports how much the GPUs' use has grown since this moment.
  GpuMemoryMeter();
  ~GpuMemoryMeter();

  /// Nothing where NVML is missing or cannot tell, as on Jetson Orin.
  std::optional<std::size_t> used_bytes() const;

 private:
  class Gpus;
  std::unique_ptr<Gpus> gpus_;
  std::optional<std::size_t> used_before_bytes_;
};

}  // namespace swathe::hal
