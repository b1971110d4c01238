#pragma once

#include <chrono>
#include <memory>
#include <optional>

namespace swathe::hal {

/// Whatever restarts the firmware when it is no longer fed.
class Watchdog {
 public:
  virtual ~Watchdog() = default;

  /// How long it may go unfed. Nothing if it only wants to hear of readiness.
  virtual std::optional<std::chrono::microseconds> timeout() const = 0;
  virtual void ready() = 0;
  virtual void feed() = 0;
};

/// Null unless systemd started this process and listens for it.
std::unique_ptr<Watchdog> open_systemd_watchdog();

}  // namespace swathe::hal
