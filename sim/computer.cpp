#include "sim/computer.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <new>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/mman.h>

#include "hal/process/child_process.hpp"
#include "hal/storage/descriptor.hpp"
#include "hal/storage/file.hpp"
#include "kernels/core/executor.hpp"
#include "kernels/core/require.hpp"
#include "sim/preload/injected_faults.hpp"

namespace swathe::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kNearlyFullBytes = 16 << 20;

InjectedFaults* map_new_faults(const fs::path& path) {
  hal::write_file(path, std::string(sizeof(InjectedFaults), '\0'));
  const hal::Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  void* shared =
      mmap(nullptr, sizeof(InjectedFaults), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (shared == MAP_FAILED) {
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(), path.string() + ": cannot be mapped");
  }
  return new (shared) InjectedFaults;
}

void unmap_faults(InjectedFaults* faults) {
  munmap(faults, sizeof *faults);
}

void set_folder(InjectedFaults::Disk& disk, const fs::path& folder) {
  fs::weakly_canonical(fs::absolute(folder))
      .string()
      .copy(disk.folder.data(), disk.folder.size() - 1);
}

/// LD_PRELOAD cannot hold a path with spaces, so it gets bare names, which swathed's RPATH finds.
std::string preload_variable(bool with_dead_gpu) {
  std::string variable = "LD_PRELOAD=";
  const auto add = [&variable](const std::string& library) {
    const fs::path path = hal::sibling_program("../lib/swathe/" + library);
    // The loader would only warn, and the flight would have no faults.
    if (!fs::exists(path)) throw std::runtime_error("this scenario needs " + path.string());
    variable += library + ' ';
  };
  add("swathe-faults.so");
  if (with_dead_gpu) add("swathe-dead-gpu.so");
  const char* inherited = std::getenv("LD_PRELOAD");
  return variable + (inherited != nullptr ? inherited : "");
}

}  // namespace

void read_computer_faults(config::Settings& settings, ComputerFaults& faults) {
  read_times(settings, "clock.unset", faults.clock_unset);
  read_times(settings, "clock.steps_at_s", faults.clock_steps);
  settings.number("clock.step_s", faults.clock_step_s, -1e8, 1e8);
  settings.flag("gpu.fails_to_start", faults.gpu_fails_to_start);
  read_times(settings, "gpu.faults_at_s", faults.gpu_faults);
  read_times(settings, "disk.full", faults.disk_full);
  read_times(settings, "disk.nearly_full", faults.disk_nearly_full);
  read_times(settings, "disk.unwritable", faults.disk_unwritable);
  read_times(settings, "disk.slow", faults.disk_slow);
  settings.number("disk.sync_delay_s", faults.sync_delay_s, 0.001, 600);
  read_times(settings, "disk.removed_at_s", faults.storage_removed);
  read_times(settings, "disk.outbox_damaged_at_s", faults.outbox_damaged);
  read_times(settings, "disk.outbox_emptied_at_s", faults.outbox_emptied);
  read_times(settings, "recording.full", faults.recording_full);
}

void damage_database(const fs::path& file) {
  for (const fs::path& part : {file, fs::path(file.string() + "-wal")}) {
    std::error_code missing;
    const std::uintmax_t bytes = fs::file_size(part, missing);
    if (missing) continue;
    std::fstream stream(part, std::ios::in | std::ios::out | std::ios::binary);
    std::fill_n(std::ostreambuf_iterator(stream), bytes, '?');
  }
}

void remove_folder(const fs::path& folder) {
  if (!fs::exists(folder)) return;
  const fs::path aside = fs::path(folder) += ".removed";
  fs::rename(folder, aside);
  fs::remove_all(aside);
}

FaultyComputer::FaultyComputer(ComputerFaults faults, const Folders& folders)
    : faults_(std::move(faults)),
      storage_(folders.storage),
      injected_(map_new_faults(folders.scratch / "faults"), unmap_faults),
      variables_{
          preload_variable(faults_.gpu_fails_to_start),
          kernels::join_text(kInjectedFaultsVariable, "=", (folders.scratch / "faults").string())},
      start_date_(std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now())),
      can_fault_gpu_(!faults_.gpu_faults.empty() && !faults_.gpu_fails_to_start &&
                     kernels::why_no_cuda().empty()) {
  set_folder(injected_->storage, folders.storage);
  set_folder(injected_->recording, folders.recording);
}

void FaultyComputer::advance(std::chrono::nanoseconds now) {
  while (faults_.clock_steps.take_due(now)) clock_steps_s_ += faults_.clock_step_s;
  injected_->date_error_s = faults_.clock_unset.contain(now)
                                ? -start_date_.time_since_epoch().count()
                                : std::llround(clock_steps_s_);

  constexpr std::int64_t kAsItIs = InjectedFaults::Disk::kAsItIs;
  const std::int64_t unless_full =
      faults_.disk_nearly_full.contain(now) ? kNearlyFullBytes : kAsItIs;
  injected_->storage.free_bytes = faults_.disk_full.contain(now) ? 0 : unless_full;
  injected_->storage.is_unwritable = faults_.disk_unwritable.contain(now);
  injected_->storage.sync_delay_ms =
      faults_.disk_slow.contain(now) ? std::llround(1000 * faults_.sync_delay_s) : 0;
  injected_->recording.free_bytes = faults_.recording_full.contain(now) ? 0 : kAsItIs;

  const fs::path outbox = storage_ / "outbox.sqlite";
  if (faults_.outbox_damaged.take_due(now)) damage_database(outbox);
  if (faults_.outbox_emptied.take_due(now) && fs::exists(outbox)) fs::resize_file(outbox, 0);
  if (faults_.storage_removed.take_due(now)) remove_folder(storage_);
}

FaultyComputer::GpuFault FaultyComputer::fault_gpu(std::chrono::nanoseconds now) {
  if (!faults_.gpu_faults.take_due(now)) return GpuFault::none;
  if (can_fault_gpu_) {
    ++injected_->gpu_faults_due;
    return GpuFault::real;
  }
  record_gpu_fault();
  return GpuFault::pretended;
}

/// Writes what swathed does when CUDA fails.
void FaultyComputer::record_gpu_fault() {
  std::string boot_id = "unknown";
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot_id;
  hal::write_file(storage_ / "gpu-faults",
                  kernels::join_text(boot_id, " ", ++gpu_faults_recorded_,
                                     " a scenario's fault, on a machine with no GPU"));
}

}  // namespace swathe::sim
