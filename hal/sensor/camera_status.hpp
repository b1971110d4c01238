#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "hal/clock/clock.hpp"
#include "hal/sensor/camera.hpp"

namespace swathe::hal {

/// A live driver's conditions of the part "camera". It logs them, and holds each for long enough
/// that polling sees it. One thread reports, and any may call `conditions`.
class CameraStatus {
 public:
  static constexpr std::chrono::seconds kHold{10};

  CameraStatus(Warn warn, const Clock& clock) : warn_(std::move(warn)), clock_(clock) {}

  /// Degraded for `kHold`. The first text stays while the fault goes on.
  void degrade(const std::string& reason, const std::string& text);
  /// Failed until good frames come again, and then degraded for `kHold`.
  void fail(const std::string& reason, const std::string& text);
  /// These last until the next call. One that is good is only logged.
  void set_settings(const std::vector<Condition>& settings);

  void count_good_frame();
  void count_refused_frame(const std::string& cause);

  std::vector<Condition> conditions() const;

 private:
  struct Fault {
    std::string text;
    std::chrono::nanoseconds failed_until = std::chrono::nanoseconds::min();
    std::chrono::nanoseconds degraded_until = std::chrono::nanoseconds::min();
  };

  /// True if the fault is new.
  bool hold(const std::string& reason, const std::string& text);

  Warn warn_;
  const Clock& clock_;
  std::uint64_t refused_ = 0;
  std::uint64_t refused_in_a_row_ = 0;
  bool has_good_frame_ = false;
  bool is_failing_ = false;

  mutable std::mutex mutex_;
  std::map<std::string, Fault> faults_;  ///< By reason.
  std::vector<Condition> settings_;
};

}  // namespace swathe::hal
