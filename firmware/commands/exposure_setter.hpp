#pragma once

#include <mutex>
#include <string>

#include "hal/sensor/line_sensor.hpp"
#include "pipeline/model/model.hpp"

namespace swathe::firmware {

/// Sets a sensor's exposure, if the calibration can follow it. Any thread may use it.
///
/// Only the light scales with the exposure, so the model must know a real camera's dark level.
class ExposureSetter {
 public:
  ExposureSetter(hal::LineSensor& sensor, bool is_simulated, const pipeline::Model& model);

  /// Gives what to tell the ground. It may wait for the camera, and refuses by throwing.
  std::string set(double exposure_us);

  /// Call it for any model that is to be flown. Throws std::invalid_argument if that could not
  /// follow the lines so far.
  void admit(const pipeline::Model& model);
  /// Call it once that model is flown.
  void adopt(const pipeline::Model& model);

 private:
  enum class Calibration { follows, lacks_dark_level, foreign };

  Calibration judge(const pipeline::Model& model) const;
  void require_following(Calibration calibration) const;

  hal::LineSensor& sensor_;
  bool is_simulated_;
  std::mutex mutex_;
  Calibration calibration_;
  bool has_set_ = false;
};

}  // namespace swathe::firmware
