#include "hal/process/memory_meter.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <limits>
#include <span>
#include <string>

#include <sys/resource.h>
#include <unistd.h>

#include "hal/power/nvml.hpp"

namespace swathe::hal {
namespace {

std::optional<std::size_t> status_bytes(std::string_view key) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return std::stoull(line.substr(key.size())) * 1024;
  }
  return {};
}

}  // namespace

std::size_t resident_bytes() {
  return status_bytes("VmRSS:").value_or(0);
}

std::size_t peak_resident_bytes() {
  if (const auto bytes = status_bytes("VmHWM:")) return *bytes;
  // Second best, since it also counts what the parent held when it started this process.
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return std::max(static_cast<std::size_t>(usage.ru_maxrss) * 1024, resident_bytes());
}

class GpuMemoryMeter::Gpus : private Nvml {
 public:
  std::optional<std::size_t> used_by_all() const {
    std::optional<std::size_t> bytes;
    for (void* device : devices()) {
      Memory memory{};
      if (call("nvmlDeviceGetMemoryInfo", device, &memory)) bytes = bytes.value_or(0) + memory.used;
    }
    return bytes;
  }

  std::optional<std::size_t> used_by(unsigned pid) const {
    std::optional<std::size_t> bytes;
    for (void* device : devices()) {
      std::array<Process, 256> processes{};
      unsigned count = processes.size();
      if (!call("nvmlDeviceGetComputeRunningProcesses", device, &count, processes.data())) continue;
      for (const Process& process : std::span(processes).first(count)) {
        if (process.pid != pid || process.used == kNotAvailable) continue;
        bytes = bytes.value_or(0) + process.used;
      }
    }
    return bytes;
  }

 private:
  static constexpr std::uint64_t kNotAvailable = std::numeric_limits<std::uint64_t>::max();

  struct Memory {  // nvmlMemory_t
    std::uint64_t total, free, used;
  };
  struct Process {  // nvmlProcessInfo_v1_t
    unsigned pid;
    std::uint64_t used;
  };
};

GpuMemoryMeter::GpuMemoryMeter()
    : gpus_(std::make_unique<Gpus>()), used_before_bytes_(gpus_->used_by_all()) {}

GpuMemoryMeter::~GpuMemoryMeter() = default;

std::optional<std::size_t> GpuMemoryMeter::used_bytes() const {
  if (const auto own = gpus_->used_by(static_cast<unsigned>(getpid()))) return own;
  const auto all = gpus_->used_by_all();
  if (!all || !used_before_bytes_ || *all <= *used_before_bytes_) return {};
  return *all - *used_before_bytes_;
}

}  // namespace swathe::hal
