#pragma once

#include <string>
#include <thread>
#include <vector>

#include "hal/storage/descriptor.hpp"
#include "sim/autopilot_model.hpp"

namespace swathe::sim {

/// A stand-in autopilot at a UDP port on loopback, on a thread of its own. It speaks to whoever
/// spoke to it last.
class Autopilot {
 public:
  /// `survey` may be null. It and `clock` must outlive the autopilot.
  Autopilot(const AutopilotFaults& faults, const Survey* survey, const ScenarioClock& clock);

  /// For the vehicle's pose.mavlink.
  const std::string& endpoint() const { return endpoint_; }

  /// Switches it off, and gives the texts that came for the pilot.
  std::vector<HeardEvent> finish();

 private:
  void run(const ScenarioClock& clock, const std::stop_token& stop);

  AutopilotModel model_;
  hal::Descriptor socket_;
  std::string endpoint_;
  std::jthread thread_;
};

}  // namespace swathe::sim
