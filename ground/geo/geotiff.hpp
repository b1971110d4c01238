#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hal/sensor/camera.hpp"

namespace swathe::ground {

/// How the description in the header of a flight's product begins.
inline constexpr const char* kProductDescription = "Swathe flight product: ";
/// The field of an ENVI header that has the unit of its values.
inline constexpr const char* kUnitField = "data units";

struct GeotiffJob {
  std::filesystem::path map = {};    ///< Of labels or floats, as ENVI.
  std::filesystem::path track = {};  ///< Empty to go by the map's own map info.
  std::filesystem::path output = {};
  double pixel_m = 0;                    ///< 0: small enough to lose no pixel.
  double field_of_view_deg = 0;          ///< 0: the track's.
  std::optional<double> terrain_m = {};  ///< Instead of the track's.
  bool keep_stale = false;
  std::optional<std::chrono::duration<double>> timeout = {};
};

/// Has swathe-gdal do the job.
void write_geotiff(const GeotiffJob& job, const hal::Warn& warn);

/// The job that swathe-gdal's arguments stand for.
GeotiffJob geotiff_job_of(const std::vector<std::string>& arguments);

}  // namespace swathe::ground
