#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ground/geo/flight_path.hpp"
#include "ground/maps/labels.hpp"
#include "ground/mosaic/mosaic_job.hpp"

namespace swathe::ground {

/// One flight of a mosaic. It holds no file open, so there may be any number.
struct MosaicFlight {
  std::filesystem::path folder;
  hal::CubeFile raster;
  std::optional<FlightPath::Source> poses = {};  ///< Without them, the raster has a place.
  std::vector<Label> renumbering = {};           ///< From its labels to the mosaic's.
  std::optional<double> pose_shift_m = {};
};

struct MosaicFlights {
  std::vector<MosaicFlight> flights;
  std::optional<Legend> legend = {};  ///< Nothing for a layer of measurements.
  std::string unit = {};
};

/// Finds the job's flights, each once, and gives them one legend and the job's poses and camera.
/// A station's folder stands for all its flights that can be placed.
MosaicFlights gather_flights(const MosaicJob& job, const hal::Warn& warn);

}  // namespace swathe::ground
