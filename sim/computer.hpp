#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "config/settings.hpp"
#include "sim/timing.hpp"

namespace swathe::sim {

struct InjectedFaults;

/// What goes wrong with the vehicle's computer: its clock, its GPU and its disks.
struct ComputerFaults {
  Spans clock_unset = {};
  Moments clock_steps = {};
  double clock_step_s = 3600;
  bool gpu_fails_to_start = false;
  Moments gpu_faults = {};
  Spans disk_full = {};
  Spans disk_nearly_full = {};
  Spans disk_unwritable = {};
  Spans disk_slow = {};
  double sync_delay_s = 6;  ///< While the disk is slow.
  Moments storage_removed = {};
  Moments outbox_damaged = {};
  Moments outbox_emptied = {};
  Spans recording_full = {};

  bool operator==(const ComputerFaults&) const = default;
};

/// Declares the keys of the sections `clock`, `gpu`, `disk` and `recording`.
void read_computer_faults(config::Settings& settings, ComputerFaults& faults);

/// Overwrites an SQLite file and its log in place, so that whoever has them open sees the damage.
void damage_database(const std::filesystem::path& file);
/// Removes a folder, even while another thread or process makes files in it.
void remove_folder(const std::filesystem::path& folder);

/// Gives an unchanged swathed these faults from outside: through its files, and through libraries
/// that it preloads.
class FaultyComputer {
 public:
  struct Folders {
    std::filesystem::path storage;
    std::filesystem::path recording;
    std::filesystem::path scratch;  ///< For a file of its own.
  };

  /// Throws std::runtime_error if a library is not installed.
  FaultyComputer(ComputerFaults faults, const Folders& folders);

  /// NAME=VALUE, for swathed's environment.
  const std::vector<std::string>& variables() const { return variables_; }

  /// Brings the clock and the disks up to the scenario's time.
  void advance(std::chrono::nanoseconds now);

  enum class GpuFault {
    none,
    real,       ///< swathed will find it, and end by itself.
    pretended,  ///< There is no GPU. The fault is on record, and the caller must end swathed.
  };
  /// Makes the next GPU fault if it is due. Call it only while swathed runs.
  GpuFault fault_gpu(std::chrono::nanoseconds now);

 private:
  void record_gpu_fault();

  ComputerFaults faults_;
  std::filesystem::path storage_;
  std::unique_ptr<InjectedFaults, void (*)(InjectedFaults*)> injected_;
  std::vector<std::string> variables_;
  std::chrono::sys_seconds start_date_;
  double clock_steps_s_ = 0;
  bool can_fault_gpu_;
  int gpu_faults_recorded_ = 0;
};

}  // namespace swathe::sim
