#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "firmware/autopilot/plan_trigger.hpp"

namespace swathe::firmware {

/// What a MAVLink camera says of itself. It has no port or clock of its own.
class MavlinkCamera {
 public:
  using Message = hal::mavlink::Message;

  struct Description {
    std::uint8_t component = hal::mavlink::kFirstCamera;
    std::string vehicle = {};
    std::size_t samples = 0;
    std::size_t bands = 0;
  };

  struct Storage {
    float total_mib = 0;
    float free_mib = 0;
  };

  explicit MavlinkCamera(Description description) : description_(std::move(description)) {}

  std::uint8_t component() const { return description_.component; }
  void set_storage(std::optional<Storage> storage) { storage_ = storage; }

  /// Adds its answers to `out`, unless the command is for someone else.
  void answer(const Message& request, const hal::VehicleState& vehicle, double now_s,
              PlanTrigger& trigger, std::vector<Message>& out);

  /// Adds the heartbeat when that is due, and its status when capture starts or stops.
  void report(std::uint8_t system, bool is_capturing, double now_s, std::vector<Message>& out);

 private:
  using Kind = hal::mavlink::Kind;

  bool is_addressed(const hal::mavlink::Command& command, std::uint8_t system) const;
  /// Nothing for a kind that it does not have.
  std::optional<Message> compose(Kind kind, std::uint8_t system, double now_s) const;
  void fill_information(Message& message) const;
  void fill_storage(Message& message) const;
  void fill_capture_status(Message& message, double now_s) const;

  Description description_;
  std::optional<Storage> storage_;
  std::uint8_t mode_ = 1;  ///< CAMERA_MODE_VIDEO. It changes nothing but a ground station's button.
  std::optional<double> capturing_since_s_;
  double heartbeat_s_ = -HUGE_VAL;
};

}  // namespace swathe::firmware
