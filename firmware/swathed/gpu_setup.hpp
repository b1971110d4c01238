#pragma once

#include <filesystem>
#include <stop_token>
#include <string_view>
#include <vector>

#include "firmware/supervision/gpu_faults.hpp"
#include "hal/condition/condition.hpp"
#include "kernels/core/executor.hpp"
#include "pipeline/runtime/flight_event.hpp"

namespace swathe::config {
struct Mission;
}

namespace swathe::firmware {

/// Decides whether this run may use the GPU, and what the ground is told about it.
class GpuSetup {
 public:
  /// Turns the mission's back end to the CPU if earlier faults call for safe mode. Otherwise, just
  /// after the boot, waits a while for a GPU that is not ready. Make it before any use of CUDA, and
  /// before the drivers start their threads.
  GpuSetup(config::Mission& mission, const std::stop_token& stop);

  /// The event `safe_mode` or `restarted`, if the GPU has faulted since the boot.
  std::vector<pipeline::FlightEvent> notices() const;
  /// Of the part `gpu`. Empty if the mission asks for the CPU, or the machine has no GPU.
  std::vector<hal::Condition> conditions(const kernels::Executor& exec) const;

  /// How the flight ended, for the next start. A check calls neither.
  void note_fault(std::string_view cause);
  void note_clean_end();

 private:
  bool wanted_;
  std::filesystem::path root_;
  GpuFaults faults_;
};

}  // namespace swathe::firmware
