#pragma once

#include <cstddef>
#include <optional>

#include "hal/pose/mavlink_bus.hpp"

namespace swathe::firmware {

/// Makes strips of single pictures. ArduPilot asks for one every so many metres, and never says
/// that a strip has ended. So a run of them lasts until the next is overdue, or the vehicle turns.
class PictureRun {
 public:
  void add(const hal::VehicleState& vehicle, double now_s);
  void end() { pictures_ = 0; }

  /// Ends the run if it is over. Gives whether it goes on.
  bool advance(const hal::VehicleState& vehicle, double now_s);

 private:
  struct Spacing {
    double metres = 0;
    double seconds = 0;
  };

  Spacing since_last(const hal::VehicleState& vehicle, double now_s) const;
  bool has_turned(const hal::VehicleState& vehicle) const;

  std::size_t pictures_ = 0;  ///< Of this run.
  hal::VehicleState at_last_;
  double last_s_ = 0;
  Spacing latest_;
  Spacing usual_;  ///< The greater of the latest two, since a strip's last picture comes early.
};

}  // namespace swathe::firmware
