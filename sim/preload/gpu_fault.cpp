// Makes a real GPU fault when the simulation asks, by running a kernel that writes to address 0 in
// the context that swathed uses. The calls are those of CUDA's driver API.

#include <chrono>
#include <csignal>
#include <thread>

#include <dlfcn.h>
#include <pthread.h>

#include "sim/preload/injected_faults.hpp"

namespace swathe::sim {
namespace {

constexpr const char* kWildKernel = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry wild() {
  .reg .u64 address;
  mov.u64 address, 0;
  st.volatile.global.u32 [address], 1;
  ret;
})";

/// False until swathed has a context.
bool launch_wild_kernel() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  const auto call = [driver](const char* name, auto... arguments) {
    const auto function = reinterpret_cast<int (*)(decltype(arguments)...)>(dlsym(driver, name));
    return function != nullptr && function(arguments...) == 0;
  };
  unsigned flags = 0;
  int is_active = 0;
  void* context = nullptr;
  void* module = nullptr;
  void* kernel = nullptr;
  void* const none = nullptr;
  return driver != nullptr && call("cuDevicePrimaryCtxGetState", 0, &flags, &is_active) &&
         is_active != 0 && call("cuDevicePrimaryCtxRetain", &context, 0) &&
         call("cuCtxSetCurrent", context) && call("cuModuleLoadData", &module, kWildKernel) &&
         call("cuModuleGetFunction", &kernel, module, "wild") &&
         call("cuLaunchKernel", kernel, 1U, 1U, 1U, 1U, 1U, 1U, 0U, none, none, none);
}

/// A context does not recover, so a process has one fault at most.
void await_request() {
  std::atomic<int>& due = injected_faults().gpu_faults_due;
  while (due == 0 || !launch_wild_kernel()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  --due;
}

[[gnu::constructor(102)]] void start_waiting() {
  // The new thread inherits this mask, and so leaves every signal to swathed's own threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(await_request).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace
}  // namespace swathe::sim
