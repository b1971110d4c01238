#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hal/pose/mavlink.hpp"

namespace swathe::hal {

/// What the autopilot last said. Whatever is no longer fresh is absent.
struct VehicleState {
  enum class Contact { awaited, heard, silent };

  struct Position {
    double latitude_deg = 0;
    double longitude_deg = 0;
    double above_home_m = 0;
  };

  std::uint8_t system = 0;  ///< 0 until it is known.
  Contact contact = Contact::awaited;
  std::optional<bool> is_armed = {};
  std::optional<Position> position = {};
  std::optional<double> yaw_rad = {};
};

/// A part of the vehicle that speaks MAVLink over the port that the poses come from.
class MavlinkComponent {
 public:
  virtual ~MavlinkComponent() = default;

  /// The port's thread calls it at least ten times a second, with the commands that have come for
  /// anyone. It gives what to send, and must not wait.
  virtual std::vector<mavlink::Message> exchange(std::span<const mavlink::Message> commands,
                                                 const VehicleState& vehicle,
                                                 std::chrono::nanoseconds now) = 0;
};

/// The pose source that `open_mavlink` gives is one of these too.
class MavlinkBus {
 public:
  virtual ~MavlinkBus() = default;

  /// Null detaches the component, which is not called again once this returns.
  virtual void attach(MavlinkComponent* component) = 0;
};

}  // namespace swathe::hal
