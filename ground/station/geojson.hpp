#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "ground/station/flight_log.hpp"
#include "hal/line/place.hpp"

namespace swathe::ground {

/// Writes the alerts or detections whose records begin with `prefix` as points. Those that came
/// without coordinates get them from the flight's place, if it has one.
void write_geojson(const FlightLog& log, std::string_view prefix,
                   const std::optional<hal::Place>& place, const std::filesystem::path& path);

}  // namespace swathe::ground
