#include "firmware/swathed/gpu_setup.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <string>
#include <thread>

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config/mission.hpp"
#include "firmware/supervision/log.hpp"
#include "hal/power/sysfs.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

constexpr const char* kCudaDriver = "libcuda.so.1";

bool can_load_driver(int flags) {
  void* driver = dlopen(kCudaDriver, RTLD_LAZY | flags);
  if (driver != nullptr) dlclose(driver);
  return driver != nullptr;
}

bool has_device(const std::filesystem::path& root, const char* name) {
  return access((root / "dev" / name).c_str(), F_OK) == 0;
}

/// A Jetson has a GPU even while its driver and devices are missing.
bool has_nvidia_gpu(const std::filesystem::path& root) {
  const std::string board =
      hal::read_attribute(root / "sys/firmware/devicetree/base/compatible").value_or("");
  return board.find("nvidia,tegra") != std::string::npos || has_device(root, "nvmap") ||
         has_device(root, "nvidiactl") || can_load_driver(0);
}

/// CUDA's own errors do not tell these causes apart.
std::string gpu_advice(const std::filesystem::path& root) {
  for (const char* name : {"nvmap", "dri/renderD128", "nvidiactl", "nvidia-uvm"}) {
    if (has_device(root, name) && access((root / "dev" / name).c_str(), R_OK | W_OK) != 0) {
      return kernels::join_text("this user may not open /dev/", name,
                                ", so add it to the groups video and render");
    }
  }
  if (has_device(root, "nvidiactl") && !has_device(root, "nvidia-uvm") &&
      !has_device(root, "nvgpu")) {
    return "/dev/nvidia-uvm is missing, so run nvidia-modprobe -u -c 0 as root";
  }
  return "put that right and restart, or set compute.backend to cpu";
}

/// A process remembers that CUDA failed to start and never tries again, so a child does the trying.
bool cuda_starts_in_a_child() {
  constexpr unsigned kLongestTryS = 20;
  const pid_t child = fork();
  if (child == 0) {
    alarm(kLongestTryS);
    _exit(kernels::why_no_cuda().empty() ? 0 : 1);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/// Drivers load while services start. Later on a wait would only lose lines, as after a crash.
std::chrono::duration<double> patience_for_gpu(const std::filesystem::path& root) {
  constexpr double kBootS = 90;
  constexpr double kLongestWaitS = 30;
  double uptime_s = 0;
  if (!(std::ifstream(root / "proc/uptime") >> uptime_s)) return {};
  return std::chrono::duration<double>(std::clamp(kBootS - uptime_s, 0.0, kLongestWaitS));
}

void wait_for_gpu(const std::filesystem::path& root, const std::stop_token& stop) {
  using namespace std::chrono_literals;
  const auto patience = patience_for_gpu(root);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // No child can start CUDA once its parent has.
  if (patience == 0s || can_load_driver(RTLD_NOLOAD)) return;
  if (!has_nvidia_gpu(root) || cuda_starts_in_a_child()) return;
  log_warning(kernels::join_text("the GPU is not ready; waiting up to ",
                                 std::chrono::ceil<std::chrono::seconds>(patience).count(), " s"));
  while (!stop.stop_requested() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(500ms);
    if (cuda_starts_in_a_child()) return;
  }
}

}  // namespace

GpuSetup::GpuSetup(config::Mission& mission, const std::stop_token& stop)
    : wanted_(mission.compute.backend != kernels::Backend::cpu),
      root_(mission.power.root),
      faults_(mission.storage.dir) {
  if (faults_.call_for_safe_mode()) mission.compute.backend = kernels::Backend::cpu;
  if (mission.compute.backend != kernels::Backend::cpu) wait_for_gpu(root_, stop);
}

std::vector<pipeline::FlightEvent> GpuSetup::notices() const {
  if (!wanted_ || faults_.count() == 0) return {};
  if (!faults_.call_for_safe_mode()) {
    return {{"restarted", "gpu", 0, "trying the GPU again after: " + faults_.last()}};
  }
  return {{"safe_mode", "gpu", 0,
           kernels::join_text("flying on the CPU after ", faults_.count(),
                              " faults of the GPU; the last: ", faults_.last())}};
}

std::vector<hal::Condition> GpuSetup::conditions(const kernels::Executor& exec) const {
  using hal::PartState;
  if (!wanted_) return {};
  if (faults_.call_for_safe_mode()) {
    return {{"gpu", PartState::failed, "safe_mode",
             kernels::join_text("the GPU faulted ", faults_.count(),
                                " times, so the CPU does the work until the next boot; the last: ",
                                faults_.last())}};
  }
  if (!exec.on_gpu()) {
    if (faults_.count() == 0 && !has_nvidia_gpu(root_)) return {};
    return {{"gpu", PartState::failed, "unavailable",
             kernels::join_text("CUDA cannot be used, so the CPU does the work: ",
                                kernels::why_no_cuda(), "; ", gpu_advice(root_))}};
  }
  if (faults_.count() == 0) return {{"gpu"}};
  return {
      {"gpu", PartState::degraded, "restarted",
       "the GPU faulted once, and another fault leaves the work to the CPU: " + faults_.last()}};
}

void GpuSetup::note_fault(std::string_view cause) {
  faults_.add(cause);
}

void GpuSetup::note_clean_end() {
  if (wanted_ && !faults_.call_for_safe_mode()) faults_.forget();
}

}  // namespace swathe::firmware
