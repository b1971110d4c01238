#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "firmware/autopilot/capture_policy.hpp"
#include "firmware/autopilot/mavlink_camera.hpp"
#include "firmware/autopilot/pilot_messages.hpp"
#include "firmware/outbox/entry.hpp"

namespace swathe::firmware {

/// All that a flight is to the autopilot and the pilot: a camera, capture that follows the vehicle,
/// and messages. It only ever answers and informs. Any thread may use it.
class Companion final : private hal::MavlinkComponent {
 public:
  static bool is_asked_for(const config::Mission& mission);

  /// Null if the mission asks for none of this. `pose` must be the autopilot, and outlive it.
  /// Throws std::invalid_argument if the boundary cannot be read.
  static std::unique_ptr<Companion> open(const config::Mission& mission,
                                         const hal::SensorInfo& sensor, hal::PoseSource* pose);

  Companion(const config::Mission& mission, const hal::SensorInfo& sensor, hal::MavlinkBus& bus);
  ~Companion() override { bus_.attach(nullptr); }
  Companion(const Companion&) = delete;
  Companion& operator=(const Companion&) = delete;

  /// Nothing while the autopilot lets capture run.
  std::optional<CaptureHold> hold() const;
  /// Starts the camera, as the pilot's button would.
  void start_camera();

  /// Call it a few times a second, with whether anything but `hold` keeps lines from being mapped.
  /// Gives the condition of the part "capture".
  hal::Condition review(bool is_stopped);
  /// For everything that goes to the ground.
  void overhear(const OutboxEntry& entry);

 private:
  std::vector<hal::mavlink::Message> exchange(std::span<const hal::mavlink::Message> commands,
                                              const hal::VehicleState& vehicle,
                                              std::chrono::nanoseconds now) override;

  hal::MavlinkBus& bus_;
  std::filesystem::path storage_;
  bool tells_pilot_;

  mutable std::mutex mutex_;
  CapturePolicy policy_;
  std::optional<MavlinkCamera> camera_;
  PilotMessages messages_;
  bool is_stopped_ = true;
  hal::VehicleState vehicle_;
  double now_s_ = 0;
};

}  // namespace swathe::firmware
