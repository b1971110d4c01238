#pragma once

#include <future>
#include <stop_token>
#include <string>

#include "hal/sensor/replay_sensor.hpp"
#include "sim/camera_faults.hpp"

namespace swathe::sim {

/// Plays a cube to a ZeroMQ endpoint on a thread of its own, as a camera with its own power would.
/// It begins when it is first heard. With a line rate it waits for nobody after that, and it
/// repeats its end for a vehicle that was off at the time.
class Camera {
 public:
  Camera(const hal::ReplayOptions& replay, const CameraFaults& faults, const std::string& endpoint);
  ~Camera() { stop_.request_stop(); }
  Camera(const Camera&) = delete;
  Camera& operator=(const Camera&) = delete;

  /// Throws what its thread has thrown, if anything.
  void check();

 private:
  std::stop_source stop_;
  std::future<void> playing_;
};

}  // namespace swathe::sim
