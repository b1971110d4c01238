#pragma once

#include <future>
#include <memory>
#include <stop_token>
#include <string>

#include "hal/sensor/line_sensor.hpp"
#include "sim/camera_faults.hpp"

namespace swathe::sim {

/// Plays a sensor's lines to a ZeroMQ endpoint on a thread of its own, as a camera with its own
/// power would. It begins when it is first heard. With a line rate it waits for nobody after that,
/// and it repeats its end for a vehicle that was off at the time.
class Camera {
 public:
  Camera(std::shared_ptr<hal::LineSensor> source, double line_rate_hz, const CameraFaults& faults,
         const std::string& endpoint);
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
