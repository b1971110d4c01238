#include "kernels/core/executor.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include <dlfcn.h>
#include <omp.h>

#include "kernels/core/device.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/core/require.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kMostThreads = 1024;

bool has_cuda_driver() {
  void* driver = kWithCuda ? dlopen("libcuda.so.1", RTLD_LAZY) : nullptr;
  if (driver != nullptr) dlclose(driver);
  return driver != nullptr;
}

ExecutorOptions resolved(ExecutorOptions options) {
  require(options.threads <= kMostThreads, "threads is ", options.threads, "; the limit is ",
          kMostThreads);
  if (options.threads == 0) options.threads = omp_get_num_procs();
  if (options.backend != Backend::cpu) {
    const std::string obstacle = why_no_cuda();
    require(options.backend == Backend::automatic || obstacle.empty(),
            "the cuda back end cannot be used: ", obstacle);
    options.backend = obstacle.empty() ? Backend::cuda : Backend::cpu;
    if (!obstacle.empty() && options.on_warning && has_cuda_driver()) {
      options.on_warning("running on the CPU, since CUDA cannot be used: " + obstacle);
    }
  }
  return options;
}

std::unique_ptr<Device> open_device([[maybe_unused]] const ExecutorOptions& options) {
  if constexpr (kWithCuda) {
    if (options.backend == Backend::cuda) return open_cuda_device(options.multiprocessors);
  }
  return open_cpu_device();
}

std::string describe_bytes(double bytes) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(0) << bytes << " bytes (" << std::setprecision(1)
       << bytes / 0x1p30 << " GiB)";
  return text.str();
}

}  // namespace

std::string_view to_string(Backend backend) {
  if (backend == Backend::automatic) return "auto";
  return backend == Backend::cpu ? "cpu" : "cuda";
}

std::string why_no_cuda() {
  if constexpr (kWithCuda) {
    return probe_cuda_device();
  } else {
    return "this build has no CUDA code";
  }
}

Executor::Executor(ExecutorOptions options)
    : options_(resolved(std::move(options))),
      device_(open_device(options_)),
      scratch_(device_->allocator()) {}

Executor::~Executor() = default;

void Executor::wait() {
  device_->wait();
}

void Executor::require_memory(double bytes, std::string_view job, std::string_view advice) const {
  std::size_t limit_bytes = device_->available_bytes() + scratch_.capacity_bytes();
  if (options_.memory_limit_bytes > 0) {
    limit_bytes = std::min(limit_bytes, options_.memory_limit_bytes);
  }
  if (bytes <= static_cast<double>(limit_bytes)) return;
  throw std::invalid_argument(join_text(job, " needs ", describe_bytes(bytes), " of memory, but ",
                                        describe_bytes(static_cast<double>(limit_bytes)),
                                        " are available; ", advice));
}

void Executor::report_progress(std::string_view task, double fraction) const {
  if (options_.on_progress) options_.on_progress(task, fraction);
}

void Executor::warn(std::string_view message) const {
  if (options_.on_warning) options_.on_warning(message);
}

Block Executor::allocate_bytes(std::size_t bytes) {
  return device_->allocator()(bytes);
}

Block Executor::allocate_pinned_bytes(std::size_t bytes) {
  return device_->allocate_pinned(bytes);
}

void Executor::copy_bytes(const void* source, void* destination, std::size_t bytes) {
  if (bytes > 0) device_->copy(source, destination, bytes);
}

void Executor::zero_bytes(void* destination, std::size_t bytes) {
  if (bytes > 0) device_->zero(destination, bytes);
}

}  // namespace swathe::kernels
