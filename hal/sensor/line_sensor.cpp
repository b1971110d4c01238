#include "hal/sensor/line_sensor.hpp"

#include <stdexcept>

#include "hal/formats/capture_fields.hpp"

namespace swathe::hal {

std::optional<double> LineSensor::usual_exposure_us() const {
  const auto stated_ms = info().camera_settings.find(kExposureSetting);
  if (stated_ms == info().camera_settings.end()) return {};
  return 1000 * stated_ms->second;
}

double LineSensor::set_exposure_us(double /*exposure_us*/) {
  throw std::invalid_argument(
      "Swathe cannot set this camera's exposure; it can set that of a GenICam camera");
}

}  // namespace swathe::hal
