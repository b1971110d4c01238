#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <stop_token>
#include <string>

#include "hal/link/open_link.hpp"
#include "sim/radio_channel.hpp"
#include "sim/timing.hpp"

namespace swathe::sim {

/// Listens where a link has just been closed. A child process that is being started holds copies of
/// its parent's sockets for a moment, so this waits for the endpoint to be free.
std::unique_ptr<hal::StationLink> listen_again(const hal::LinkOptions& options);

/// A faulty radio between one vehicle and its station, over real sockets and on a thread of its
/// own. In an outage, and while the station is away, the vehicle's connection drops and what is in
/// the air is lost.
class Radio {
 public:
  /// It listens for the vehicle as `near` says, and connects to the station as `far` says. Its
  /// outages go by `scenario_clock`, or without one by the time since it was made.
  Radio(RadioFaults faults, hal::LinkOptions near, const hal::LinkOptions& far,
        const ScenarioClock* scenario_clock = nullptr);
  ~Radio() { stop_.request_stop(); }
  Radio(const Radio&) = delete;
  Radio& operator=(const Radio&) = delete;

  /// For the vehicle.
  const std::string& endpoint() const { return near_options_.endpoint; }
  /// Whether packets are still on their way down. Throws what has broken the radio, if anything
  /// has.
  bool is_busy() const;

 private:
  void run(const std::stop_token& stop);
  void relay(std::chrono::nanoseconds now);

  RadioFaults faults_;
  const ScenarioClock* scenario_clock_;
  hal::LinkOptions near_options_;
  std::unique_ptr<hal::StationLink> near_;
  std::unique_ptr<hal::VehicleLink> far_;
  RadioChannel down_;
  RadioChannel up_;
  std::string vehicle_;
  std::atomic<bool> busy_ = false;
  std::stop_source stop_;
  std::shared_future<void> thread_;
};

}  // namespace swathe::sim
