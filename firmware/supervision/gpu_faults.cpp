#include "firmware/supervision/gpu_faults.hpp"

#include <fstream>

#include "firmware/supervision/log.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

std::string boot_id() {
  std::string id = "unknown";
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

}  // namespace

GpuFaults::GpuFaults(const std::filesystem::path& storage_dir) : file_(storage_dir / "gpu-faults") {
  constexpr int kMostBytes = 1024;
  std::ifstream file(file_);
  std::string boot;
  if (!(file >> boot) || boot != boot_id() || !(file >> count_ >> std::ws)) return;
  last_.resize(kMostBytes);
  last_.resize(file.read(last_.data(), kMostBytes).gcount());
  last_ = hal::printable(hal::decode_text(last_));
}

void GpuFaults::add(std::string_view cause) {
  last_ = cause;
  try {
    hal::write_file(file_, kernels::join_text(boot_id(), " ", ++count_, " ", last_));
  } catch (const std::exception& failure) {
    log_warning(kernels::join_text("the GPU's fault could not be noted: ", failure.what()));
  }
}

void GpuFaults::forget() {
  count_ = 0;
  std::error_code ignored;
  std::filesystem::remove(file_, ignored);
}

}  // namespace swathe::firmware
