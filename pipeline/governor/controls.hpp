#pragma once

#include <cstddef>
#include <mutex>
#include <optional>

#include "hal/power/meters.hpp"
#include "pipeline/governor/limits.hpp"

namespace swathe::pipeline {

/// What the governor is told to do.
struct GovernorSettings {
  Limits limits = {};
  std::optional<std::size_t> pinned_tier = {};  ///< One that the model lacks counts as none.

  bool operator==(const GovernorSettings&) const = default;
};

/// How the processing stands, for health telemetry.
struct GovernorStatus {
  std::size_t tier = 0;
  std::optional<double> latency_ms = {};  ///< Of the last live tile.
  double power_w = 0;                     ///< Over the last second or so.
  double energy_j = 0;                    ///< Of the flight so far.
  hal::EnergySource power_source = hal::EnergySource::absent;
  std::optional<double> temperature_c = {};
  std::size_t waiting_tiles = 0;  ///< In the ring.
  std::size_t deferred_tiles = 0;
  double flown_s = 0;  ///< The time in which that energy was spent.
};

/// Where any thread steers and watches the governor, which looks here between tiles and at least
/// ten times a second while it rests.
class Controls {
 public:
  explicit Controls(const GovernorSettings& settings = {}) : settings_(settings) {}

  void set_limits(const Limits& limits) {
    const std::lock_guard lock(mutex_);
    settings_.limits = limits;
  }
  /// Nothing leaves the choice to the governor again.
  void pin_tier(std::optional<std::size_t> tier) {
    const std::lock_guard lock(mutex_);
    settings_.pinned_tier = tier;
  }
  GovernorSettings settings() const {
    const std::lock_guard lock(mutex_);
    return settings_;
  }

  GovernorStatus status() const {
    const std::lock_guard lock(mutex_);
    return status_;
  }
  void publish(const GovernorStatus& status) {
    const std::lock_guard lock(mutex_);
    status_ = status;
  }

 private:
  mutable std::mutex mutex_;
  GovernorSettings settings_;
  GovernorStatus status_;
};

}  // namespace swathe::pipeline
