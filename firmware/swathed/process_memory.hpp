#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "firmware/flight_plan.hpp"
#include "hal/process/memory_meter.hpp"
#include "kernels/core/executor.hpp"

namespace swathe::firmware {

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20U;

/// The memory of the whole process, where a flight's plan knows only its own.
class ProcessMemory {
 public:
  /// Make it before the executor.
  explicit ProcessMemory(kernels::Backend backend);

  /// Code, libraries, threads, the sensors' buffers and the CUDA context. Ask before the flight
  /// allocates.
  pipeline::MemoryItem overhead(const kernels::Executor& exec, std::size_t sensor_bytes) const;

  /// Peak resident memory, plus the device memory that is not part of it. Where device memory
  /// cannot be measured, `plan` gives it.
  std::size_t peak_bytes(const kernels::Executor& exec, const pipeline::MemoryPlan& plan) const;

 private:
  std::optional<std::size_t> device_bytes(const kernels::Executor& exec) const;

  std::optional<hal::GpuMemoryMeter> gpu_;
};

/// Throws std::invalid_argument with the figure needed, and with the largest tiles that would fit.
/// `plan_with` plans the same flight with tiles of another number of lines.
void require_within_budget(const FlightPlan& plan, std::size_t budget_mib,
                           const std::function<FlightPlan(std::size_t tile_lines)>& plan_with);

}  // namespace swathe::firmware
