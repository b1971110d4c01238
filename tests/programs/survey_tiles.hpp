#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include <nlohmann/json.hpp>

#include "tests/programs/desk.hpp"

// What the tests of the geographic view send to a station, and ask of it.
namespace swathe::test {

/// Has a field of view that makes a swath as wide as the vehicle is high.
firmware::Manifest survey_manifest(std::size_t samples);

using PoseOfLine = std::function<hal::Pose(std::uint64_t line)>;
firmware::ClassTile with_poses(firmware::ClassTile tile, const PoseOfLine& pose_of);

/// The longitude and latitude of a point near 47 N, 11 E.
hal::Point in_field(double east_m, double north_m);
/// Due north from there at 40 m, one metre a line.
PoseOfLine northwards(double east_m);

/// The body of a route under /flights/ID/. Throws unless it is served.
std::string fetch(const Desk& desk, std::uint64_t flight, const std::string& route);
nlohmann::json fetch_json(const Desk& desk, std::uint64_t flight, const std::string& route);
/// A message is acknowledged a moment before its flight's folder has it.
void wait_for_records(const Desk& desk, std::uint64_t flight, std::size_t count);

bool has_gdal();

}  // namespace swathe::test
