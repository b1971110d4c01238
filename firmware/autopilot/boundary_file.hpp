#pragma once

#include <filesystem>

#include "firmware/autopilot/boundary.hpp"

namespace swathe::firmware {

/// Reads the polygons of GeoJSON or KML, the survey areas of a QGroundControl plan, or a Mission
/// Planner polygon. Throws std::invalid_argument, naming the file and the cause.
Boundary read_boundary(const std::filesystem::path& file);

}  // namespace swathe::firmware
