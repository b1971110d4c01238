#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include <dlfcn.h>

#include "hal/watchdog/watchdog.hpp"

namespace swathe::hal {
namespace {

/// libsystemd is loaded when wanted, so that a machine without systemd need not have it.
template <class Function>
Function* systemd_function(const char* name) {
  static void* const library = dlopen("libsystemd.so.0", RTLD_NOW);
  void* symbol = library == nullptr ? nullptr : dlsym(library, name);
  if (symbol == nullptr) {
    throw std::runtime_error(std::string("NOTIFY_SOCKET is set, but libsystemd's ") + name +
                             " cannot be loaded");
  }
  return reinterpret_cast<Function*>(symbol);
}

class SystemdWatchdog final : public Watchdog {
 public:
  std::optional<std::chrono::microseconds> timeout() const override {
    std::uint64_t timeout_us = 0;
    if (enabled_(0, &timeout_us) <= 0) return {};
    return std::chrono::microseconds(timeout_us);
  }
  void ready() override { notify_(0, "READY=1"); }
  void feed() override { notify_(0, "WATCHDOG=1"); }

 private:
  using Notify = int(int unset_environment, const char* state);
  using Enabled = int(int unset_environment, std::uint64_t* timeout_us);

  Notify* notify_ = systemd_function<Notify>("sd_notify");
  Enabled* enabled_ = systemd_function<Enabled>("sd_watchdog_enabled");
};

}  // namespace

std::unique_ptr<Watchdog> open_systemd_watchdog() {
  if (std::getenv("NOTIFY_SOCKET") == nullptr) return nullptr;
  return std::make_unique<SystemdWatchdog>();
}

}  // namespace swathe::hal
