#pragma once

#include <string>
#include <thread>

#include "hal/storage/descriptor.hpp"
#include "sim/autopilot_model.hpp"

namespace swathe::sim {

/// A stand-in autopilot at a UDP port on loopback, on a thread of its own. It speaks to whoever
/// spoke to it last.
class Autopilot {
 public:
  /// `clock` must outlive it.
  Autopilot(const AutopilotFaults& faults, const ScenarioClock& clock);

  /// For the vehicle's pose.mavlink.
  const std::string& endpoint() const { return endpoint_; }

 private:
  void run(AutopilotModel model, const ScenarioClock& clock, const std::stop_token& stop) const;

  hal::Descriptor socket_;
  std::string endpoint_;
  std::jthread thread_;
};

}  // namespace swathe::sim
