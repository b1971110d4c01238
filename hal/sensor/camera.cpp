#include "hal/sensor/camera.hpp"

#include <cmath>
#include <stdexcept>

#include "hal/formats/cube_file.hpp"
#include "hal/sensor/replay_sensor.hpp"

namespace swathe::hal {
namespace {

std::vector<double> wavelengths_of(const std::vector<double>& given, std::size_t bands) {
  if (given.size() == bands) return given;
  if (given.size() != 2) {
    throw std::invalid_argument("camera.wavelengths_nm has " + std::to_string(given.size()) +
                                " values; it must have 2, or one for each of " +
                                std::to_string(bands) + " bands");
  }
  std::vector<double> all(bands, given[0]);
  for (std::size_t band = 1; band < bands; ++band) {
    all[band] = std::lerp(given[0], given[1], double(band) / double(bands - 1));
  }
  return all;
}

}  // namespace

SensorInfo describe_camera(const CameraOptions& camera) {
  CubeHeader header;
  if (!camera.header.empty()) header = read_envi_header(camera.header).header;
  LineFormat& format = header.format;
  if (camera.bands != 0 && format.bands != 0 && camera.bands != format.bands) {
    throw std::invalid_argument("camera.bands is " + std::to_string(camera.bands) + ", but " +
                                camera.header.string() + " has " + std::to_string(format.bands));
  }
  format = {camera.samples != 0 ? camera.samples : format.samples,
            camera.bands != 0 ? camera.bands : format.bands, camera.type.value_or(format.type),
            camera.orientation.value_or(format.orientation)};
  if (format.samples == 0 || format.bands == 0) {
    throw std::invalid_argument(
        "a live sensor needs camera.header, or camera.samples and camera.bands");
  }
  header.lines = 1;
  require_within_limits(header);
  if (!camera.wavelengths_nm.empty()) {
    header.wavelengths_nm = wavelengths_of(camera.wavelengths_nm, format.bands);
  }
  SensorInfo info = describe_cube(header);
  info.lines.reset();
  return info;
}

}  // namespace swathe::hal
