#pragma once

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>

namespace swathe::sim {

/// Names the file that holds the InjectedFaults.
inline constexpr const char* kInjectedFaultsVariable = "SWATHE_INJECTED_FAULTS";

/// What is wrong with the vehicle's computer at this moment. The simulation and the library that it
/// preloads into swathed both map it from one file.
struct InjectedFaults {
  struct Disk {
    static constexpr std::int64_t kAsItIs = -1;

    std::array<char, PATH_MAX> folder = {};  ///< Stands for the disk. It has no symbolic links.
    std::atomic<std::int64_t> free_bytes = kAsItIs;  ///< At 0, no file can grow.
    std::atomic<std::int64_t> sync_delay_ms = 0;
    std::atomic<bool> is_unwritable = false;
  };

  std::atomic<std::int64_t> date_error_s = 0;
  std::atomic<int> gpu_faults_due = 0;  ///< The library takes one off for each that it makes.
  Disk storage;
  Disk recording;
};

/// For the preloaded library: the faults that its process was started with.
InjectedFaults& injected_faults();

}  // namespace swathe::sim
